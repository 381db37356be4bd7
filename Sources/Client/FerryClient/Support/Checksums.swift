internal import CFerryZlib

/// The CRC-32 of `bytes`, following on from that of what came before them.
package func checksum(of bytes: UnsafeRawBufferPointer, after earlier: UInt32 = 0) -> UInt32 {
    guard let start = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return earlier }
    return UInt32(truncatingIfNeeded: crc32_z(uLong(earlier), start, bytes.count))
}
