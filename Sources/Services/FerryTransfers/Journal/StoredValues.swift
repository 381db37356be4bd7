import Ferry
import FoundationEssentials

struct StoredCredential: Hashable, Sendable, Codable {
    private let user: String?
    private let secret: String

    init(_ credential: FerryCredential) {
        user = credential.user
        secret = credential.secret
    }

    var credential: FerryCredential {
        user.map { FerryCredential(user: $0, password: secret) } ?? FerryCredential(token: secret)
    }
}

struct StoredError: Sendable, Codable {
    let code: String
    let message: String
    let url: URL?
    let mayHaveReachedServer: Bool

    init(_ error: FerryError) {
        code = error.code.rawValue
        message = error.message
        url = error.url
        mayHaveReachedServer = error.mayHaveReachedServer
    }

    var error: FerryError {
        var error = FerryError(FerryError.Code(rawValue: code), message)
        error.url = url
        error.mayHaveReachedServer = mayHaveReachedServer
        return error
    }
}

extension Duration {
    /// The duration in seconds, clamped so that it can be converted back to a `Duration` or a `Date`.
    var storedSeconds: Double { Swift.min(Swift.max(self / .seconds(1), 0), 1e12) }

    init(storedSeconds: Double) { self = .seconds(Swift.min(Swift.max(storedSeconds, 0), 1e12)) }
}
