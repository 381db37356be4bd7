/// One request of the mix, which follows from the seed and its number.
struct Plan: Sendable {
    enum Call: String, Sendable {
        case data, stream, abandon, task, callback, suspend, download, resumable, post, put
    }

    enum Route: String, Sendable {
        case file, gzip, cached, redirect, cookie, upload
    }

    private static let calls: [Call] = weighted([
        (.data, 126), (.stream, 30), (.abandon, 2), (.task, 15), (.callback, 15), (.suspend, 2), (.download, 3),
        (.resumable, 1), (.post, 4), (.put, 2),
    ])
    private static let routes: [Route] = weighted([(.file, 6), (.gzip, 1), (.cached, 1), (.redirect, 1), (.cookie, 1)])
    private static let faults: [String] = ["reset", "cut", "stall", "silence", "drop", "close"]

    let id: Int
    private(set) var call: Call
    private(set) var route: Route
    private(set) var file: Int
    let isFaultyServer: Bool
    /// An index into the server's three origins.
    private(set) var origin: Int
    /// What the faulty server is asked to do wrong.
    private(set) var fault: String?
    private(set) var cancelAfter: Duration?
    private(set) var totalTimeout: Duration?
    /// Chooses among the lesser options.
    let variant: Int

    init(id: Int, seed: UInt64) {
        var chance = SplitMix(state: seed << 32 ^ UInt64(id))
        self.id = id
        call = chance.pick(Self.calls)
        route = chance.pick(Self.routes)
        file = chance.pick(chance.isOne(in: 200) ? Site.mediumFiles : Site.smallFiles)
        isFaultyServer = chance.isOne(in: 40)
        origin = chance.pick([0, 0, 1, 2, 2])
        variant = chance.pick(0..<1_000_000)
        if chance.isOne(in: 2_000) {
            (call, route, file) = (
                chance.pick([.download, .download, .resumable]), .file, chance.pick(Site.largeFiles)
            )
            if !chance.isOne(in: 4) { origin = 0 }
        }
        if isFaultyServer, route != .gzip { route = .file }
        if call == .post || call == .put { route = .upload }
        if isFaultyServer, chance.isOne(in: 5) { fault = chance.pick(Self.faults) }
        // Spread over powers of two, so that every stage of a request is met.
        let moment: Duration = .microseconds(chance.pick(0..<(16 << chance.pick(0..<13))))
        if chance.isOne(in: isLarge ? 5 : 50) {
            cancelAfter = moment
        } else if chance.isOne(in: 200) {
            totalTimeout = moment + .microseconds(1)
        }
    }

    var isLarge: Bool { Site.largeFiles.contains(file) }

    var url: String {
        // More names than a cache has room for, and a few that are asked for often.
        let name: String = route != .cached ? "" : "?name=\(variant % 4 == 0 ? variant : 0)"
        return "\((isFaultyServer ? Site.faulty : Site.nginx)[origin])/\(route.rawValue)/\(file)\(name)"
    }

    var summary: String { "request \(id) (\(call) \(url), fault: \(fault ?? "none"))" }

    private static func weighted<Value>(_ shares: [(Value, Int)]) -> [Value] {
        shares.flatMap { repeatElement($0.0, count: $0.1) }
    }
}

/// Steele, Lea and Flood's generator, which gives unrelated numbers for neighbouring seeds.
private struct SplitMix: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        var mixed: UInt64 = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        mixed = (mixed ^ mixed >> 27) &* 0x94D0_49BB_1331_11EB
        return mixed ^ mixed >> 31
    }

    mutating func pick(_ range: Range<Int>) -> Int { Int.random(in: range, using: &self) }

    mutating func pick<Value>(_ values: [Value]) -> Value { values[pick(values.indices)] }

    mutating func isOne(in count: Int) -> Bool { pick(0..<count) == 0 }
}
