import FerryCore

/// One conformance check for an HTTP transport, run against a real server on loopback.
///
/// ```swift
/// @Test(arguments: FerryTransportCheck.all)
/// func conforms(_ check: FerryTransportCheck) async throws {
///     try await check.run(on: MyTransport())
/// }
/// ```
///
/// A check reports failure by throwing, so it works with any test framework.
public struct FerryTransportCheck: Sendable, Identifiable, CustomStringConvertible {
    /// A failed check.
    public struct Failure: Error, CustomStringConvertible {
        /// The ``FerryTransportCheck/id`` of the check.
        public let check: String
        /// What happened, and what should have.
        public let reason: String

        /// The check and the reason.
        public var description: String { "\(check): \(reason)" }
    }

    /// The whole suite.
    ///
    /// It requires a transport to:
    ///
    /// - Pass requests and responses unchanged, keep `Set-Cookie` headers separate, and leave redirects,
    ///   authentication, decoding, cookies and caching to the session.
    /// - Support every framing and body type, stream responses, stop on cancellation, and close the connection of an
    ///   abandoned body.
    /// - Throw the right `FerryError` for each fault, and never send a POST twice.
    public static var all: [FerryTransportCheck] { messages + streams + failures }

    /// A stable name, such as "followsNoRedirect", by which a check can be left out.
    public let id: String
    private let body: @Sendable (Trial) async throws -> Void

    init(_ id: String, _ body: @escaping @Sendable (Trial) async throws -> Void) {
        self.id = id
        self.body = body
    }

    /// The check's name.
    public var description: String { id }

    /// Runs the check against a server of its own.
    ///
    /// - Throws: ``Failure``, also if the transport has not finished within `timeout`.
    public func run(on transport: any FerryTransport, timeout: Duration = .seconds(30)) async throws {
        let trial = Trial(transport: transport, server: try await FerryFaultyServer())
        var failure: (any Error)?
        do {
            try await withTimeLimit(timeout, for: "the transport") { try await body(trial) }
        } catch {
            failure = error
        }
        await trial.server.stop()
        try Task.checkCancellation()
        if let failure { throw Failure(check: id, reason: "\(failure)") }
    }
}
