import FerryClient

/// Shares the missing bytes of a file among connections. It does no I/O.
enum RangePlan {
    private struct Stretch {
        let bytes: Range<Int64>
        let isBeingLoaded: Bool
        var connections: Int

        var shareWithOneMore: Int64 { bytes.size / Int64(connections + 1) }
    }

    /// The ranges for at most `count` more connections: first gaps that no connection is loading, then the ends of the
    /// longest gaps.
    ///
    /// - Parameters:
    ///   - gaps: What is missing, in order.
    ///   - starts: Where each running connection began. It is now at the first missing byte from there.
    ///   - count: How many connections are free.
    ///   - minimum: The least that is worth a request of its own.
    static func ranges(in gaps: [Range<Int64>], besides starts: [Int64], count: Int, minimum: Int64) -> [Range<Int64>] {
        let positions = Set<Int64>(
            starts.compactMap { start in gaps.first { $0.upperBound > start }.map { max($0.lowerBound, start) } })
        var stretches: [Stretch] = gaps.flatMap { gap in
            let cuts: [Int64] = positions.filter(gap.contains).union([gap.lowerBound, gap.upperBound]).sorted()
            return zip(cuts, cuts.dropFirst()).map { start, end in
                let isBeingLoaded: Bool = positions.contains(start)
                return Stretch(bytes: start..<end, isBeingLoaded: isBeingLoaded, connections: isBeingLoaded ? 1 : 0)
            }
        }
        for _ in 0..<max(0, count) {
            let longest: Int? = stretches.indices.filter { stretches[$0].shareWithOneMore >= minimum }
                .max { stretches[$0].shareWithOneMore < stretches[$1].shareWithOneMore }
            guard let index = stretches.firstIndex(where: { $0.connections == 0 }) ?? longest else { break }
            stretches[index].connections += 1
        }
        return stretches.filter { $0.connections > 0 }.flatMap { stretch in
            let share: Int64 = stretch.bytes.size / Int64(stretch.connections)
            let cuts: [Int64] = (0..<stretch.connections).map { stretch.bytes.lowerBound + share * Int64($0) }
            return zip(cuts, cuts.dropFirst() + [stretch.bytes.upperBound]).map { $0..<$1 }
                .dropFirst(stretch.isBeingLoaded ? 1 : 0)
        }
    }
}
