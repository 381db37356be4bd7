import FerryCore

/// A `Range` field (RFC 9110 14.1.2).
enum ByteRange: Sendable {
    case span(first: Int64, last: Int64)
    case suffix(Int64)
    /// Several ranges, another unit or bad syntax: all of them for the server to answer.
    case other

    init(_ field: UnsafeRawBufferPointer) {
        self = .other
        guard field.count > 6, field.head(6).equalsIgnoringCase("bytes="),
            let dash = field.firstIndex(of: UInt8(ascii: "-"))
        else { return }
        let (first, last) = (field.head(dash).skipping(6), field.skipping(dash + 1))
        if first.isEmpty {
            if let count = last.decimalValue { self = .suffix(count) }
        } else if let start = first.decimalValue, let end = last.isEmpty ? .max : last.decimalValue, start <= end {
            self = .span(first: start, last: end)
        }
    }

    /// The bytes that it selects from a body of `length`; nil if there are none.
    func resolved(in length: Int64) -> Range<Int64>? {
        switch self {
        case .span(let first, let last): first < length ? first..<min(last, length - 1) + 1 : nil
        case .suffix(let count): count > 0 && length > 0 ? max(0, length - count)..<length : nil
        case .other: nil
        }
    }
}
