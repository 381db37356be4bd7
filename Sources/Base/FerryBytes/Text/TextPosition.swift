/// A line and column in UTF-8 text, both from 1. Columns count Unicode scalars; LF, CRLF and CR each end a line.
package struct TextPosition: Sendable {
    package private(set) var line: Int = 1
    package private(set) var column: Int = 1
    private var followsReturn: Bool = false

    package init() {}

    package init(line: Int, column: Int) {
        self.line = line
        self.column = column
    }

    /// The position after `bytes`, which start at this one.
    package func advanced(over bytes: Slice<UnsafeRawBufferPointer>) -> TextPosition {
        let bytes = UnsafeRawBufferPointer(rebasing: bytes)
        let ones: UInt64 = 0x0101_0101_0101_0101
        var position: TextPosition = self
        var index: Int = 0
        while index < bytes.count {
            if index &+ 8 <= bytes.count {
                let word: UInt64 = bytes.loadUnaligned(fromByteOffset: index, as: UInt64.self)
                // Eight bytes at once, where none is as low as a line break.
                if (word &- ones &* 0x0E) & ~word & (ones &* 0x80) == 0 {
                    let continuations: UInt64 = (word >> 7) & ~(word >> 6) & ones
                    position.column &+= 8 &- Int(truncatingIfNeeded: (continuations &* ones) >> 56)
                    position.followsReturn = false
                    index &+= 8
                    continue
                }
            }
            let end: Int = min(index &+ 8, bytes.count)
            while index < end {
                position.advance(over: bytes[index])
                index &+= 1
            }
        }
        return position
    }

    private mutating func advance(over byte: UInt8) {
        if byte == 0x0D || byte == 0x0A {
            if byte == 0x0D || !followsReturn { line &+= 1 }
            column = 1
        } else if byte & 0xC0 != 0x80 {
            column &+= 1
        }
        followsReturn = byte == 0x0D
    }
}
