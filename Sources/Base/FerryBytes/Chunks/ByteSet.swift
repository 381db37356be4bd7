/// A set of byte values, tested in a few instructions.
@usableFromInline
package struct ByteSet: Sendable {
    @usableFromInline var words: SIMD4<UInt64> = .zero

    package static let none = ByteSet([])
    package static let all = ByteSet(0...255)

    package init(_ bytes: some Sequence<UInt8>) {
        for byte in bytes { words[Int(byte >> 6)] |= 1 &<< UInt64(byte) }
    }

    /// The ASCII letters and digits, and the bytes of `others`.
    package init(alphanumericsAnd others: String) {
        self.init((UInt8.min...UInt8.max).filter { $0.isLetter || $0.isDigit } + others.utf8)
    }

    @inlinable
    package func contains(_ byte: UInt8) -> Bool { words[Int(byte >> 6)] &>> UInt64(byte) & 1 != 0 }
}
