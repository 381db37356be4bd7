/// The order of a number's bytes in a stream.
public enum FerryByteOrder: Sendable {
    /// The most significant byte first, as most network protocols have it.
    case bigEndian
    /// The least significant byte first.
    case littleEndian

    /// The number in `bytes`, of which there may be fewer than the type holds.
    @inlinable
    package func number<Number: FixedWidthInteger>(from bytes: some BidirectionalCollection<UInt8>) -> Number {
        let add: (Number, UInt8) -> Number = { $0 << 8 | Number(truncatingIfNeeded: $1) }
        return self == .bigEndian ? bytes.reduce(0, add) : bytes.reversed().reduce(0, add)
    }

    /// Appends the lowest `width` bytes of `number`.
    @inlinable
    package func append<Number: FixedWidthInteger>(
        _ number: Number, width: Int = Number.bitWidth / 8, to bytes: inout [UInt8]
    ) {
        for index in 0..<width {
            bytes.append(UInt8(truncatingIfNeeded: number >> (8 * (self == .bigEndian ? width - 1 - index : index))))
        }
    }
}
