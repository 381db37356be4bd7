internal import CFerryZlib
import FerryCore
import FerryPlatform

/// Decompresses a server's WebSocket messages, each of which may refer to those before it (RFC 7692 7.2.2).
final class MessageInflater {
    enum Fault: Error { case tooLarge, damaged, outOfMemory }

    /// The end of an empty block, which a sender leaves off each message.
    static let tail: [UInt8] = [0, 0, 0xFF, 0xFF]

    /// On the heap, since zlib's state points back at it.
    private let stream: UnsafeMutablePointer<z_stream> = .allocate(capacity: 1)
    /// Whether the message so far is empty or ends with a final block, and so needs no tail.
    private var isComplete: Bool = true

    init() throws(Fault) {
        stream.initialize(to: z_stream())
        guard inflateInit2_(stream, -15, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size)) == Z_OK else {
            throw .outOfMemory
        }
    }

    deinit {
        inflateEnd(stream)
        stream.deallocate()
    }

    /// Appends what `input` holds to `message`, which never grows beyond `limit`.
    func inflate(_ input: UnsafeBufferPointer<UInt8>, into message: inout Data, limit: Int) throws(Fault) {
        guard !input.isEmpty else { return }
        stream.pointee.next_in = UnsafeMutablePointer(mutating: input.baseAddress)
        stream.pointee.avail_in = uInt(input.count)
        let fault: Fault? = withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 32 << 10) { room in
            repeat {
                stream.pointee.next_out = room.baseAddress
                stream.pointee.avail_out = uInt(room.count)
                let status: Int32 = CFerryZlib.inflate(stream, Z_NO_FLUSH)
                let count: Int = room.count - Int(stream.pointee.avail_out)
                guard count <= limit - message.count else { return .tooLarge }
                message.append(UnsafeBufferPointer(rebasing: room[..<count]))
                switch status {
                case Z_OK: isComplete = false
                case Z_BUF_ERROR: break
                case Z_STREAM_END:
                    // More may follow a final block, with the same window (RFC 7692 7.2.3.4).
                    inflateResetKeep(stream)
                    isComplete = true
                default: return status == Z_MEM_ERROR ? .outOfMemory : .damaged
                }
            } while stream.pointee.avail_in > 0 || stream.pointee.avail_out == 0
            return nil
        }
        if let fault { throw fault }
    }

    /// Ends a message, and checks that it was not cut short inside a block.
    func finish() throws(Fault) {
        guard !isComplete else { return }
        var surplus = Data()
        // After a complete message, the tail produces no output and leaves zlib between blocks, which this bit reports.
        let isWhole: Bool = Self.tail.withUnsafeBufferPointer { (try? inflate($0, into: &surplus, limit: 0)) != nil }
        guard isWhole, isComplete || stream.pointee.data_type & 128 != 0 else { throw .damaged }
        isComplete = true
    }
}
