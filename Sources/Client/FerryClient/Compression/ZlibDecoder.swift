internal import CFerryZlib

/// Decodes deflate data in any of its three wrappers.
final class ZlibDecoder: StreamDecoder {
    /// The raw values are zlib's `windowBits`.
    enum Wrapper: Int32 {
        case raw = -15
        case zlib = 15
        case gzip = 31
    }

    /// On the heap, since zlib's state points back at it.
    private let stream: UnsafeMutablePointer<z_stream>

    init(_ wrapper: Wrapper) throws(DecoderFault) {
        stream = .allocate(capacity: 1)
        stream.initialize(to: z_stream())
        let status: Int32 = inflateInit2_(stream, wrapper.rawValue, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size))
        guard status == Z_OK else { throw .outOfMemory }
    }

    deinit {
        inflateEnd(stream)
        stream.deallocate()
    }

    func decode(
        _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
    ) throws(DecoderFault) -> DecoderStep {
        let (offered, room): (uInt, uInt) = (uInt(clamping: input.count), uInt(clamping: output.count))
        stream.pointee.next_in = UnsafeMutablePointer(mutating: input.baseAddress?.assumingMemoryBound(to: Bytef.self))
        stream.pointee.avail_in = offered
        stream.pointee.next_out = output.baseAddress?.assumingMemoryBound(to: Bytef.self)
        stream.pointee.avail_out = room
        let status: Int32 = inflate(stream, Z_NO_FLUSH)
        let step = DecoderStep(
            consumed: Int(offered - stream.pointee.avail_in), produced: Int(room - stream.pointee.avail_out),
            isEnd: status == Z_STREAM_END)
        switch status {
        case Z_OK, Z_BUF_ERROR: break
        case Z_STREAM_END: inflateReset(stream)
        case Z_MEM_ERROR: throw .outOfMemory
        case Z_NEED_DICT: throw .damaged("it needs a preset dictionary")
        default: throw .damaged(stream.pointee.msg.map { String(cString: $0) } ?? "zlib error \(status)")
        }
        return step
    }
}
