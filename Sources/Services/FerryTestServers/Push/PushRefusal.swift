import FoundationEssentials

/// A refusal, as APNs words it.
struct PushRefusal: Error, Encodable {
    private enum CodingKeys: CodingKey { case reason, timestamp }

    let status: Int
    let reason: String
    /// Milliseconds since 1970.
    let timestamp: Int64?

    init(_ status: Int, _ reason: String, since date: Date? = nil) {
        self.status = status
        self.reason = reason
        timestamp = date.flatMap { Int64(exactly: ($0.timeIntervalSince1970 * 1000).rounded()) }
    }

    var json: Data { (try? JSONEncoder().encode(self)) ?? Data() }
}
