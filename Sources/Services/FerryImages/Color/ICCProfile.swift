import Glibc

/// Reads just enough of an ICC profile to tell whether it is sRGB.
///
/// Most tagged files are sRGB, under dozens of different profiles. They need no conversion, and load without the
/// ColorManagement trait.
struct ICCProfile {
    /// sRGB's primaries as XYZ, adapted to D50.
    private static let sRGBColorants: [(tag: String, values: [Double])] = [
        ("rXYZ", [0.4361, 0.2225, 0.0139]), ("gXYZ", [0.3851, 0.7169, 0.0971]), ("bXYZ", [0.1431, 0.0606, 0.7141]),
    ]
    /// Little CMS refuses a profile that has more.
    private static let maximumTags: Int = 100

    let model: ColorSpace.Model
    private let bytes: UnsafeRawBufferPointer
    private let tagCount: Int

    /// Nil unless `bytes` are a whole profile for grey, RGB or CMYK.
    init?(_ bytes: UnsafeRawBufferPointer) {
        let models: [String: ColorSpace.Model] = ["GRAY": .grey, "RGB ": .rgb, "CMYK": .cmyk]
        guard bytes.has("acsp", at: 36), let size = bytes.number(at: 0, length: 4), size <= bytes.count,
            let tagCount = bytes.number(at: 128, length: 4), tagCount <= Self.maximumTags,
            let model = models.first(where: { bytes.has($0.key, at: 16) })?.value
        else { return nil }
        self.model = model
        self.bytes = bytes
        self.tagCount = tagCount
    }

    var isSRGB: Bool {
        // A lookup table would take precedence over the colorants and curves.
        guard model != .cmyk, bytes.has("XYZ ", at: 20), offset(of: "A2B0") == nil else { return false }
        if model == .grey { return hasSRGBCurve("kTRC") }
        return Self.sRGBColorants.allSatisfy(hasColorant) && ["rTRC", "gTRC", "bTRC"].allSatisfy(hasSRGBCurve)
    }

    private func offset(of tag: String) -> Int? {
        stride(from: 132, to: 132 + tagCount * 12, by: 12).first { bytes.has(tag, at: $0) }
            .flatMap { bytes.number(at: $0 + 4, length: 4) }
    }

    /// Up to `count` signed fixed-point numbers, as many as the profile holds.
    private func numbers(at offset: Int, count: Int) -> [Double] {
        (0..<count).compactMap { bytes.number(at: offset + 4 * $0, length: 4) }
            .map { Double(Int32(truncatingIfNeeded: $0)) / 65536 }
    }

    private func hasColorant(_ tag: String, _ expected: [Double]) -> Bool {
        offset(of: tag).map { numbers(at: $0 + 8, count: 3).elementsEqual(expected) { abs($0 - $1) < 0.002 } } ?? false
    }

    /// Whether the curve stays within one 8-bit level of sRGB's.
    private func hasSRGBCurve(_ tag: String) -> Bool {
        guard let start = offset(of: tag) else { return false }
        return stride(from: 15.0, through: 255, by: 15).allSatisfy { level in
            guard let light = light(for: level / 255, onCurveAt: start) else { return false }
            return light >= TransferCurve.sRGB.light(for: (level - 1) / 255)
                && light <= TransferCurve.sRGB.light(for: (level + 1) / 255)
        }
    }

    /// Nil for the kinds of curve that cannot express sRGB's, such as a plain gamma.
    private func light(for sample: Double, onCurveAt start: Int) -> Double? {
        if bytes.has("curv", at: start), let count = bytes.number(at: start + 8, length: 4), count > 1 {
            let position: Double = sample * Double(count - 1)
            let index: Int = min(Int(position), count - 2)
            guard let low = bytes.number(at: start + 12 + 2 * index, length: 2),
                let high = bytes.number(at: start + 14 + 2 * index, length: 2)
            else { return nil }
            return (Double(low) + Double(high - low) * (position - Double(index))) / 65535
        }
        guard bytes.has("para", at: start), let kind = bytes.number(at: start + 8, length: 2), kind == 3 || kind == 4
        else { return nil }
        // The parameters are g, a, b, c, d, e and f. Kind 3 lacks the last two, which are then zero.
        let p: [Double] = numbers(at: start + 12, count: kind == 3 ? 5 : 7) + (kind == 3 ? [0, 0] : [])
        guard p.count == 7 else { return nil }
        return sample < p[4] ? p[3] * sample + p[6] : pow(p[1] * sample + p[2], p[0]) + p[5]
    }
}
