import FerryPlatform

/// The error of a failed call. A cancelled call throws `CancellationError` instead.
///
/// ```swift
/// do {
///     try await service.signUp(name: name, password: password)
/// } catch ChatCaveError.Code.nameTaken {
///     askForAnotherName()
/// }
/// ```
public struct ChatCaveError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// The kind of failure. More may be added.
    public struct Code: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
        /// The code's name.
        public let rawValue: String

        /// Makes a code from its name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The code's name.
        public var description: String { rawValue }

        /// Lets `catch` and `case` match an error by its code.
        public static func ~= (code: Code, error: any Error) -> Bool { (error as? ChatCaveError)?.code == code }

        /// The password is missing or was rejected, and the sign-in handler supplied no other.
        public static let notSignedIn = Code(rawValue: "notSignedIn")
        /// The name or password given to `signIn` or `changePassword` is wrong.
        public static let wrongPassword = Code(rawValue: "wrongPassword")
        /// Another chatter or room has that name.
        public static let nameTaken = Code(rawValue: "nameTaken")
        /// The call is restricted to a room's members, its creator or administrators, or needs a valid invitation or
        /// reset code.
        public static let notAllowed = Code(rawValue: "notAllowed")
        /// There is no such room, message or account. Non-members also get this code for a private room.
        public static let notFound = Code(rawValue: "notFound")
        /// A name, password or text is empty, too long or otherwise invalid.
        public static let invalidInput = Code(rawValue: "invalidInput")
        /// The server's database has been restored from a backup that lacks the message given to the call.
        public static let restored = Code(rawValue: "restored")
        /// A rate limit was reached. `retryAfter` says how long to wait, if the server sent a delay.
        public static let tooManyTries = Code(rawValue: "tooManyTries")
        /// The server is unreachable or failing. A retry may succeed.
        public static let unavailable = Code(rawValue: "unavailable")
        /// The response is a redirect, or is not from a ChatCave server.
        public static let unexpectedReply = Code(rawValue: "unexpectedReply")
        /// The client is misconfigured: check the URL, the trusted certificates, the proxy and the credential store.
        public static let misconfigured = Code(rawValue: "misconfigured")
    }

    /// The kind of failure.
    public let code: Code
    /// What went wrong, often as the server described it. Treat it as text, never as markup.
    public let message: String
    /// Whether the server may have done what was asked, in spite of this error.
    ///
    /// It covers every attempt of the call. Creating an account, an invitation or a reset code, setting a password,
    /// deleting and leaving are not retried once the server may have received the request.
    public let mayHaveTakenEffect: Bool
    /// The server's `Retry-After` delay, if it was given in seconds.
    public let retryAfter: Duration?
    /// The underlying error, if any; usually a `FerryError`.
    public let cause: (any Error)?

    /// Makes an error.
    public init(
        _ code: Code, _ message: String, mayHaveTakenEffect: Bool = false, retryAfter: Duration? = nil,
        cause: (any Error)? = nil
    ) {
        self.code = code
        self.message = message
        self.cause = cause
        self.mayHaveTakenEffect = mayHaveTakenEffect
        self.retryAfter = retryAfter
    }

    /// Whether the same call may work later.
    public var isTemporary: Bool { code == .unavailable || code == .tooManyTries }

    /// The message.
    public var description: String { message }

    /// The message, for `localizedDescription`.
    public var errorDescription: String? { message }
}
