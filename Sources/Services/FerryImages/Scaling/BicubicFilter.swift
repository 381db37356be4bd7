internal import CFerryImageCodecs

/// The weights that shrink one axis: a Catmull-Rom curve, stretched so that every source pixel counts.
struct BicubicFilter {
    /// One for each scaled pixel.
    private(set) var windows: [FerryWindow] = []
    private(set) var weights: [Float] = []

    /// - Parameters:
    ///   - source: How many pixels there are.
    ///   - extent: How many of them the picture covers.
    ///   - target: How many it is to have, which is no more than `extent`.
    init(source: Int, extent: Double, target: Int) {
        let scale: Double = extent / Double(target)
        for index in 0..<target {
            let centre: Double = (Double(index) + 0.5) * scale
            let first: Int = max(0, Int(centre - 2 * scale + 0.5))
            let end: Int = min(source, Int(centre + 2 * scale + 0.5))
            let raw: [Double] = (first..<end).map { Self.curve(abs(Double($0) + 0.5 - centre) / scale) }
            let total: Double = raw.reduce(0, +)
            windows.append(FerryWindow(first: first, count: raw.count, weight_offset: weights.count))
            for weight in raw { weights.append(Float(weight / total)) }
        }
    }

    private static func curve(_ x: Double) -> Double {
        if x < 1 { return (1.5 * x - 2.5) * x * x + 1 }
        guard x < 2 else { return 0 }
        let slope: Double = (2.5 - 0.5 * x) * x - 4
        return slope * x + 2
    }
}
