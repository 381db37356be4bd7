extension UnsafeRawBufferPointer {
    var start: UnsafePointer<UInt8>? { baseAddress?.assumingMemoryBound(to: UInt8.self) }

    /// The unsigned number in `length` bytes, or nil if they are not all there.
    func number(at offset: Int, length: Int, isBigEndian: Bool = true) -> Int? {
        guard offset + length <= count else { return nil }
        return (0..<length).reduce(0) { $0 << 8 | Int(self[offset + (isBigEndian ? $1 : length - 1 - $1)]) }
    }

    func has(_ text: String, at offset: Int = 0) -> Bool { dropFirst(offset).starts(with: text.utf8) }
}
