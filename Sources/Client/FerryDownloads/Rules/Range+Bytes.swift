import FerryClient

extension Range<Int64> {
    var size: Int64 { upperBound - lowerBound }
}

extension RangeSet<Int64> {
    var size: Int64 { isEmpty ? 0 : ranges.reduce(0) { $0 + $1.size } }

    /// What is missing from a file. Where its length is unknown, the last gap ends at `Int64.max`.
    func gaps(in length: Int64?) -> [Range<Int64>] { Array(RangeSet(0..<(length ?? .max)).subtracting(self).ranges) }
}
