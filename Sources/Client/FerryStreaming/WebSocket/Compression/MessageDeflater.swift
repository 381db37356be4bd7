internal import CFerryZlib
import FerryCore
import FerryPlatform

/// Compresses one WebSocket message, a fragment at a time (RFC 7692 7.2.1).
///
/// Each message has its own deflater. So an idle socket holds no compressor, and one message's length reveals nothing
/// about a secret in another, as it would with a shared window (the CRIME attack).
final class MessageDeflater {
    /// On the heap, since zlib's state points back at it.
    private let stream: UnsafeMutablePointer<z_stream> = .allocate(capacity: 1)

    /// Nil if zlib is out of memory, or if `windowBits` is 8, which zlib does not support. The message is then sent
    /// uncompressed.
    init?(windowBits: Int32) {
        stream.initialize(to: z_stream())
        // The fastest level, because this runs on the event loop.
        let status: Int32 = deflateInit2_(
            stream, Z_BEST_SPEED, Z_DEFLATED, -windowBits, 8, Z_DEFAULT_STRATEGY, ZLIB_VERSION,
            Int32(MemoryLayout<z_stream>.size))
        guard status == Z_OK else { return nil }
    }

    deinit {
        deflateEnd(stream)
        stream.deallocate()
    }

    func compress(_ fragment: Data, isLast: Bool) -> Data {
        // The bound leaves out the empty block that a flush adds.
        var output = Data(count: Int(deflateBound(stream, uLong(fragment.count))) + 64)
        fragment.withUnsafeBytes { input in
            output.withUnsafeMutableBytes { room in
                stream.pointee.next_in = UnsafeMutablePointer(
                    mutating: input.baseAddress?.assumingMemoryBound(to: Bytef.self))
                stream.pointee.avail_in = uInt(input.count)
                stream.pointee.next_out = room.baseAddress?.assumingMemoryBound(to: Bytef.self)
                stream.pointee.avail_out = uInt(room.count)
                deflate(stream, Z_SYNC_FLUSH)
            }
        }
        return output.dropLast(Int(stream.pointee.avail_out) + (isLast ? MessageInflater.tail.count : 0))
    }
}
