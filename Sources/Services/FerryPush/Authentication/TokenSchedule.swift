import FoundationEssentials

/// Decides when to sign a new provider token. APNs requires that every 20 to 60 minutes.
///
/// Ages use the wall clock, as APNs does, because it keeps running while the machine sleeps.
struct TokenSchedule {
    private static let shortestLife: TimeInterval = 20 * 60
    private static let life: TimeInterval = 40 * 60

    private var current: (token: String, issued: Date)?
    private var lastReplaced: Date?

    /// Nil if one has to be signed.
    func token(at now: Date) -> String? {
        // A clock that was set far back leaves a token from the future.
        current.flatMap { abs(now.timeIntervalSince($0.issued)) < Self.life ? $0.token : nil }
    }

    mutating func didSign(_ token: String, at now: Date) { current = (token, now) }

    /// Returns whether the next token will differ from `expired`.
    mutating func replace(expired: String, at now: Date) -> Bool {
        guard current?.token == expired else { return true }
        // If a new token has expired too, the clock is wrong, and signing for each push would only cause 429s.
        if let lastReplaced, abs(now.timeIntervalSince(lastReplaced)) < Self.shortestLife { return false }
        current = nil
        lastReplaced = now
        return true
    }
}
