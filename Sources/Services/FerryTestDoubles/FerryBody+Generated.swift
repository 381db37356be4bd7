import FerryCore
import FerryPlatform

extension FerryBody {
    /// `length` bytes of a fixed pattern, starting at `offset`, generated as they are read.
    ///
    /// The pattern looks random and repeats only every 65,521 bytes, a prime, so a lost, duplicated or misplaced block
    /// is detected. It is the same in every process: `.generated(100, from: 50)` is the tail of `.generated(150)`.
    public static func generated(_ length: Int64, from offset: Int64 = 0) -> FerryBody {
        let length: Int64 = Swift.max(0, length)
        return FerryBody(provider: RestartableBody { PatternReader(offset: offset, count: length) }, length: length)
    }

    /// The pattern of ``generated(_:from:)``, without an end or a stated length.
    public static var endless: FerryBody {
        FerryBody(provider: RestartableBody { PatternReader(offset: 0, count: .max) }, length: nil)
    }
}

private final class PatternReader: BodyReader {
    private static let period: Int = 65_521
    private static let pattern: Data = {
        var state: UInt64 = 1
        return Data(
            (0..<period).map { _ in
                state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
                return UInt8(state >> 56)
            })
    }()

    private var start: Int
    private var remaining: Int64

    init(offset: Int64, count: Int64) {
        start = Int(max(0, offset) % Int64(Self.period))
        remaining = count
    }

    func read() async throws -> Data? {
        try Task.checkCancellation()
        guard remaining > 0 else { return nil }
        let count = Int(min(remaining, Int64(Self.period - start)))
        defer {
            start = 0
            remaining = remaining - Int64(count)
        }
        return count == Self.period ? Self.pattern : Self.pattern.subdata(in: start..<start + count)
    }
}
