import FerryCore
import FoundationEssentials

/// One thing that a session relies on its HTTP transport to do, tried against a real server on loopback.
///
/// ```swift
/// @Test(arguments: FerryTransportCheck.all)
/// func conforms(_ check: FerryTransportCheck) async throws {
///     try await check.run(on: MyTransport())
/// }
/// ```
///
/// A check only throws, so it works with any test framework.
public struct FerryTransportCheck: Sendable, Identifiable, CustomStringConvertible {
    /// How a transport fell short.
    public struct Failure: Error, CustomStringConvertible {
        /// The ``FerryTransportCheck/id`` of the check.
        public let check: String
        /// What happened, and what should have.
        public let reason: String

        /// The check and the reason.
        public var description: String { "\(check): \(reason)" }
    }

    /// The whole suite.
    public static var all: [FerryTransportCheck] { messages + streams + failures }

    /// A stable name, such as "followsNoRedirect", by which a check can be left out.
    public let id: String
    private let body: @Sendable (Trial) async throws -> Void

    init(_ id: String, _ body: @escaping @Sendable (Trial) async throws -> Void) { (self.id, self.body) = (id, body) }

    /// The check's name.
    public var description: String { id }

    /// Runs the check against a server of its own.
    ///
    /// - Throws: ``Failure``, also if the transport has not finished within `timeout`.
    public func run(on transport: any FerryTransport, timeout: Duration = .seconds(30)) async throws {
        let trial: Trial = Trial(transport: transport, server: try await FerryFaultyServer())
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

/// The transport and server of one check, and the ways to judge them.
struct Trial: Sendable {
    struct Shortfall: Error, CustomStringConvertible {
        let description: String
    }

    let transport: any FerryTransport
    let server: FerryFaultyServer

    func request(
        _ target: String = "/", method: FerryMethod = .get, headers: FerryHeaders = [:], body: FerryBody? = nil
    ) -> FerryRequest {
        FerryRequest(url: server.url(target), method: method, headers: headers, body: body)
    }

    /// Sends a request, and reads the whole response.
    @discardableResult
    func load(_ request: FerryRequest) async throws -> FerryResponse<Data> {
        let response: FerryResponse<FerryBody> = try await transport.send(request)
        return response.replacingBody(with: try await response.body.collect(upTo: 64 << 20))
    }

    func expect<Value: Equatable>(_ what: String, _ actual: Value, is expected: Value) throws {
        guard actual == expected else { throw Shortfall(description: "\(what) was \(actual), not \(expected)") }
    }

    /// The error that loading `request` throws, which must have one of `codes`.
    @discardableResult
    func expectFailure(of request: FerryRequest, as codes: FerryError.Code...) async throws -> FerryError {
        let wanted: String = codes.map(\.rawValue).joined(separator: " or ")
        do {
            try await load(request)
        } catch let error as FerryError where codes.contains(error.code) {
            return error
        } catch {
            let kind: String = (error as? FerryError)?.code.rawValue ?? "\(type(of: error))"
            throw Shortfall(description: "the load failed with \(kind), not with \(wanted): \(error)")
        }
        throw Shortfall(description: "the load succeeded, and should have failed with \(wanted)")
    }

    func expectCancellation(of task: Task<Void, any Error>) async throws {
        task.cancel()
        guard case .failure(let error) = await task.result else {
            throw Shortfall(description: "the cancelled load succeeded")
        }
        guard error is CancellationError else {
            throw Shortfall(description: "the cancelled load threw \(type(of: error)), not CancellationError")
        }
    }
}
