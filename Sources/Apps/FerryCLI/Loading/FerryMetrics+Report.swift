import Ferry

extension FerryMetrics {
    /// Sums up a load that has ended, for `-v`.
    func report() {
        for (index, hop) in hops.enumerated() { Console.shared.note("* Hop \(index + 1): \(hop)") }
        if hops.count > 1, let duration { Console.shared.note("* \(hops.count) hops in \(duration.spelledOut)") }
    }
}
