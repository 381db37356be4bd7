import Ferry

/// How to retry a push that was certainly not accepted.
enum Remedy {
    case freshToken
    case newConnection
    /// Waiting, if the retry policy allows that for this failure.
    case backOff(FerryError)

    /// Nil if the result is final. A 5xx is final: Apple asks for a 15-minute wait, too long to hold a push in memory.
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
