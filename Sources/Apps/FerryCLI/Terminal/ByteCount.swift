enum ByteCount {
    /// Such as "512 B" or "1.5 MiB".
    static func text(_ count: Int64) -> String {
        guard count >= 1024 else { return "\(count) B" }
        var units: ArraySlice<String> = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]
        var amount: Double = Double(count) / 1024
        while amount >= 999.95 {
            amount = amount / 1024
            units = units.dropFirst()
        }
        let tenths = Int((amount * 10).rounded())
        return "\(tenths / 10).\(tenths % 10) \(units.first ?? "")"
    }
}
