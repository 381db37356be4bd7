import FerryCore
import FerryPlatform

/// A response's age, and how long it can be used without revalidation (RFC 9111 4.2). Times are in seconds.
struct Freshness: Sendable {
    private static let longestGuess: Double = 24 * 60 * 60
    /// A clock that has been set back by more than this says nothing of a response's age.
    private static let clockTolerance: Double = 5

    /// What the server stated, or else a guess.
    private let lifetime: Double
    private let isGuessed: Bool
    private let initialAge: Double
    private let received: Date

    init(status: FerryStatus, headers: FerryHeaders, control: CacheControl, requested: Date, received: Date) {
        func date(_ name: String) -> Date? { headers[name].flatMap { HTTPDate.parse($0, now: received) } }
        let generated: Date = date("date") ?? received
        if let maxAge = control.maxAge {
            lifetime = maxAge
        } else if headers.contains("expires") {
            lifetime = max(0, date("expires")?.timeIntervalSince(generated) ?? 0)
        } else if Storability.allowsGuessing(status) || control.isPublic, let modified = date("last-modified") {
            lifetime = min(max(0, generated.timeIntervalSince(modified) / 10), Self.longestGuess).rounded(.down)
        } else {
            lifetime = 0
        }
        isGuessed = control.maxAge == nil && !headers.contains("expires")
        let statedAge: Double = headers.tokens(in: "age").first?.withBytes(CacheControl.seconds) ?? 0
        let delay: Double = max(0, received.timeIntervalSince(requested))
        initialAge = max(received.timeIntervalSince(generated), statedAge + delay)
        self.received = received
    }

    func age(at now: Date) -> Double {
        let stay: Double = now.timeIntervalSince(received)
        guard stay >= -Self.clockTolerance else { return CacheControl.longestTime }
        return min(initialAge + max(0, stay), CacheControl.longestTime)
    }

    func lifetime(under behavior: FerryCache.Behavior) -> Double {
        isGuessed && behavior == .strict ? 0 : min(lifetime, CacheControl.longestTime)
    }

    /// For how long it has been stale; negative while it is fresh.
    func staleness(at now: Date, under behavior: FerryCache.Behavior) -> Double {
        age(at: now) - lifetime(under: behavior)
    }
}
