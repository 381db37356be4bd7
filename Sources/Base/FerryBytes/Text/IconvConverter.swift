import FerryPlatform

/// Converts one text to UTF-8 with the C library's iconv.
///
/// It is `Sendable` so that a ``TextDecoder`` that has not started can be stored. Such a decoder has no converter yet,
/// and one that has started is used by a single task.
final class IconvConverter: @unchecked Sendable {
    /// Replaces each invalid sequence in the output. UTF-8 never has this byte.
    static let invalidByte: UInt8 = 0xFF

    private let name: String
    private let descriptor: iconv_t
    private var pending: [UInt8] = []
    private var convertedCount: Int = 0
    /// The offset in the input of the first invalid sequence.
    private(set) var firstFault: Int?

    /// Fails if this system's iconv does not know `name`.
    init?(name: String) {
        guard let opened = iconv_open("UTF-8", name), Int(bitPattern: opened) != -1 else { return nil }
        self.name = name
        descriptor = opened
    }

    deinit { iconv_close(descriptor) }

    /// Appends the UTF-8 for `bytes` to `output`, keeping back an unfinished character unless this is the end.
    func convert(_ bytes: some Sequence<UInt8>, isLast: Bool, into output: inout [UInt8]) {
        pending += bytes
        var index: Int = 0
        while index < pending.count {
            let start: Int = index
            let failure: Int32 = step(from: &index, into: &output)
            if failure == 0 || failure == E2BIG { continue }
            if failure == EINVAL, !isLast { break }
            // CP1255 and CP1258 hold a letter back in case an accent follows, and it must come out first.
            if name.hasPrefix("CP") { flush(into: &output) }
            // glibc reports this one invalid pair only after it has consumed it.
            let isPassed: Bool =
                name == "CP949" && failure == EILSEQ && pending[start..<index].suffix(2) == [0xA2, 0xE8]
            if isPassed { index -= 2 }
            if let scalar = index < pending.count ? webCharacter(for: pending[index]) : nil {
                output.append(scalar)
            } else {
                output.append(Self.invalidByte)
                firstFault = firstFault ?? convertedCount + index
            }
            let width: Int = isPassed || name.hasPrefix("UTF-16") ? 2 : name.hasPrefix("UTF-32") ? 4 : 1
            index = failure == EINVAL ? pending.count : min(index + width, pending.count)
        }
        pending.removeFirst(index)
        convertedCount += index
        if isLast { flush(into: &output) }
    }

    /// The characters that the Encoding standard gives to single bytes that iconv leaves unassigned.
    private func webCharacter(for byte: UInt8) -> Unicode.Scalar? {
        switch (name, byte) {
        case ("GB18030", 0x80): "€"
        case ("CP1255", 0xCA): "\u{5BA}"
        case ("ASCII", 0x80...): Unicode.Scalar(0xF700 + UInt32(byte))
        case (_, 0x80...0x9F) where name.hasPrefix("CP125") || name == "CP874": Unicode.Scalar(byte)
        default: nil
        }
    }

    /// Converts as much as fits in a buffer, and returns iconv's `errno` or zero.
    private func step(from index: inout Int, into output: inout [UInt8]) -> Int32 {
        pending.withUnsafeMutableBytes { bytes in
            var source: UnsafeMutablePointer<CChar>? = bytes.baseAddress?.assumingMemoryBound(to: CChar.self)
            source = source?.advanced(by: index)
            var unread: Int = bytes.count - index
            defer { index = bytes.count - unread }
            return Self.call(descriptor, &source, &unread, into: &output)
        }
    }

    private func flush(into output: inout [UInt8]) { _ = Self.call(descriptor, nil, nil, into: &output) }

    private static func call(
        _ descriptor: iconv_t, _ source: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>?,
        _ unread: UnsafeMutablePointer<Int>?, into output: inout [UInt8]
    ) -> Int32 {
        withUnsafeTemporaryAllocation(of: CChar.self, capacity: 32 << 10) { buffer in
            var target: UnsafeMutablePointer<CChar>? = buffer.baseAddress
            var room: Int = buffer.count
            let failure: Int32 = iconv(descriptor, source, unread, &target, &room) == -1 ? errno : 0
            output.append(contentsOf: UnsafeRawBufferPointer(start: buffer.baseAddress, count: buffer.count - room))
            return failure
        }
    }
}
