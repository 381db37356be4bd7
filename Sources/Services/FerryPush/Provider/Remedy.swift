import Ferry

/// What could make a push succeed that certainly was not taken.
enum Remedy {
    case freshToken
    case newConnection
    /// Waiting, if the retry policy allows that for this failure.
    case backOff(FerryError)

    /// Nil if the result stands. A 5xx does: Apple asks for 15 minutes, which is too long to hold a push in memory.
    init?(for result: FerryPushResult) {
        switch (result.outcome, result.reason) {
        case (.refused, .expiredProviderToken?): self = .freshToken
        case (.refused, .unrelatedKeyIDInToken?): self = .newConnection
        case (.refused, .tooManyRequests?):
            self = .backOff(FerryError(.requestRefused, "APNs answered TooManyRequests"))
        case (.notSent, nil), (.notSent, .shutdown?), (.notSent, .idleTimeout?):
            guard let error = result.error as? FerryError else { return nil }
            self = .backOff(error)
        default: return nil
        }
    }
}
