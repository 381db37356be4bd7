import FerryCore

/// When a password from a request, its URL or `.netrc` is sent to an HTTP server.
public struct FerryPasswordPolicy: Hashable, Sendable, CustomStringConvertible {
    /// The policy's name.
    public let description: String

    /// Sends it as Basic with the first request, as curl does, and still answers a Digest challenge.
    ///
    /// A server that also serves anonymous users never asks for a password, and would otherwise answer as to one of them.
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
