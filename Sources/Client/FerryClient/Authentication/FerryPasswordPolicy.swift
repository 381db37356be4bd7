import FerryCore

/// When a password from a request, its URL or `.netrc` is sent to an HTTP server.
///
/// After a challenge has been answered, later requests to that origin answer it preemptively, within the deepest
/// directory that contains every path that was challenged.
public struct FerryPasswordPolicy: Hashable, Sendable, CustomStringConvertible {
    /// The policy's name.
    public let description: String

    /// Sends it as Basic with the first request, as curl does, and still answers a Digest challenge.
    ///
    /// A server that allows anonymous users never sends a challenge, and would otherwise treat the request as
    /// anonymous.
    public static var preemptive: Self { Self(description: "preemptive") }
    /// Waits for the server's challenge, and answers Digest or Basic.
    public static var afterChallenge: Self { Self(description: "afterChallenge") }
    /// Waits for the server's challenge, and answers only Digest, so that the password itself is never sent.
    public static var digestOnly: Self { Self(description: "digestOnly") }
}

extension FerryRequest {
    /// Replaces the session's password policy for this request.
    public var passwordPolicy: FerryPasswordPolicy? {
        get { attachments[FerryPasswordPolicy.self] }
        set { attachments[FerryPasswordPolicy.self] = newValue }
    }
}
