internal import CFerryZlib
import FerryCore

/// The orientation and colour space in a PNG's chunks.
///
/// libpng is not asked for them. It gives EXIF data that follows the pixels only after them, knows cICP only in recent
/// versions, and drops profiles that browsers use.
struct PNGMetadata {
    private static let wantedChunks: [String] = ["cICP", "iCCP", "sRGB", "gAMA", "cHRM", "eXIf"]
    private static let maximumProfileBytes: Int = 8 << 20

    /// The data of the first undamaged chunk of each wanted type.
    private var chunks: [String: UnsafeRawBufferPointer] = [:]
    private let isGrey: Bool

    /// Throws if the file ends before its pixels do, so that truncation is detected before any decoding.
    init(of bytes: UnsafeRawBufferPointer) throws {
        isGrey = bytes.number(at: 25, length: 1).map { $0 & 2 == 0 } ?? false
        var offset: Int = 8
        var hasPixels: Bool = false
        while let length = bytes.number(at: offset, length: 4), !bytes.has("IEND", at: offset + 4) {
            let isPixels: Bool = bytes.has("IDAT", at: offset + 4)
            guard let checksum = bytes.number(at: offset + 8 + length, length: 4) else {
                if isPixels { throw ImageFormat.png.damaged("it is cut short") }
                break
            }
            hasPixels = hasPixels || isPixels
            if !isPixels, let type = Self.wantedChunks.first(where: { bytes.has($0, at: offset + 4) }),
                chunks[type] == nil, !hasPixels || type == "eXIf"
            {
                let typeAndData: UnsafeRawBufferPointer = bytes.part(at: offset + 4, length: 4 + length)
                // A profile has zlib's checksum too, which is enough to prove it whole.
                if type == "iCCP" || crc32_z(0, typeAndData.start, typeAndData.count) == checksum {
                    chunks[type] = typeAndData.part(at: 4)
                }
            }
            offset += 12 + length
        }
        guard hasPixels else { throw ImageFormat.png.damaged("it is cut short before its pixels") }
    }

    var orientation: Orientation { chunks["eXIf"].map(Orientation.init(exif:)) ?? .upright }

    /// The first usable description, in the order that the PNG specification gives.
    func colorSpace() throws -> ColorSpace {
        if let codes = chunks["cICP"], codes.count == 4, codes[2] == 0, let primaries = Primaries(code: Int(codes[0])),
            let curve = TransferCurve(code: Int(codes[1]))
        {
            return ColorSpace(primaries, curve, isFullRange: codes[3] != 0)
        }
        if let space = try profile() { return space }
        guard chunks["sRGB"] == nil else { return .sRGB }
        let primaries: Primaries = chromaticities ?? .sRGB
        // An absurd gamma is ignored, as it is by libpng.
        guard let inverse = chunks["gAMA"]?.number(at: 0, length: 4), (16...625_000_000).contains(inverse) else {
            return ColorSpace(primaries, .sRGB)
        }
        let gamma: Double = 100_000 / Double(inverse)
        // Many writers describe sRGB as a gamma of 2.2.
        return primaries.areSRGB && abs(gamma - 2.2) < 0.05 ? .sRGB : ColorSpace(primaries, .gamma(gamma))
    }

    private var chromaticities: Primaries? {
        guard let data = chunks["cHRM"], data.count == 32 else { return nil }
        let points: [Primaries.Point] = stride(from: 0, to: 32, by: 8).map { offset in
            Primaries.Point([offset, offset + 4].map { Double(data.number(at: $0, length: 4) ?? 0) / 100_000 })
        }
        guard points[0].y > 0, points.allSatisfy({ $0.sum() < 1.01 }) else { return nil }
        return Primaries(red: points[1], green: points[2], blue: points[3], white: points[0])
    }

    private func profile() throws -> ColorSpace? {
        // The chunk holds a name, a zero, the compression method and the compressed profile.
        guard let data = chunks["iCCP"], let nameEnd = data.firstIndex(of: 0) else { return nil }
        let packed: UnsafeRawBufferPointer = data.part(at: nameEnd + 2)
        // The profile's first four bytes state its size, so a decompression bomb is never inflated.
        var header: UInt32 = 0
        var length: UInt = 4
        _ = withUnsafeMutableBytes(of: &header) {
            uncompress($0.baseAddress?.assumingMemoryBound(to: UInt8.self), &length, packed.start, UInt(packed.count))
        }
        let size = Int(UInt32(bigEndian: header))
        guard size <= Self.maximumProfileBytes else { return nil }
        // Some writers pad the profile.
        length = UInt(size + 4096)
        let buffer = try Scratch<UInt8>(count: Int(length))
        defer { withExtendedLifetime(buffer) {} }
        guard uncompress(buffer.start, &length, packed.start, UInt(packed.count)) == Z_OK else { return nil }
        let profile = UnsafeRawBufferPointer(start: buffer.start, count: Int(length))
        return ColorSpace(profile: profile, for: isGrey ? .grey : .rgb)
    }
}
