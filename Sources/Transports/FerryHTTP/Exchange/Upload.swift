import FerryCore
import FerrySockets
import FoundationEssentials

/// One sending of a request's body. A task pulls the body, one chunk ahead of what the connection has taken.
@LoopActor
final class Upload {
    /// Up to this size, data goes out with the head and needs no task.
    private static let inlineLimit: Int = 64 << 10
    private nonisolated static let sliceSize: Int = 512 << 10
    /// How long to wait for `100 Continue` from a server that may not know of it (RFC 9110 10.1.1).
    private static let continueTimeout: Duration = .seconds(1)

    /// The bytes that the connection should send next.
    private(set) var pending = Data()
    /// What follows the body, once `isSourceDone`.
    private(set) var trailers = FerryHeaders()
    /// Whether nothing follows `pending`.
    private(set) var isSourceDone: Bool = false
    private(set) var hasBegun: Bool = false

    private let body: FerryBody
    private let load: LoadControl?
    private nonisolated let trailerProvider: FerryRequest.TrailerProvider?
    private weak var exchange: Exchange?
    private var sent: Int64 = 0
    private var pump: Task<Void, Never>?
    private var continueTimer: LoopTimer?
    private var drained = LoopSignal()

    init(body: FerryBody, for exchange: Exchange) {
        self.body = body
        self.exchange = exchange
        load = exchange.plan.request.load
        trailerProvider = exchange.plan.request.trailers
        load?.noteSent(0, of: body.length)
        if !exchange.plan.expectsContinue, trailerProvider == nil, case .data(let data) = body.storage,
            data.count <= Self.inlineLimit
        {
            pending = data
            isSourceDone = true
            hasBegun = true
        }
    }

    /// Whether the upload is waiting for its body source, which must not count against the server.
    var isStarved: Bool { hasBegun && pending.isEmpty && !isSourceDone }

    /// Call this once the head is sent. Until then a one-shot body is unread, so it can still move to another
    /// connection.
    func headWasSent(expectsContinue: Bool) {
        guard expectsContinue else { return begin() }
        guard !hasBegun, continueTimer == nil else { return }
        continueTimer = LoopTimer { self.begin() }
        // A server that ignores `Expect` silently waits for the body, which must not use up the idle timeout.
        let wait: Duration = min(Self.continueTimeout, (exchange?.idleClock.limit ?? FerryTimeouts.never) / 2)
        continueTimer?.schedule(at: Uptime.now.after(wait))
    }

    func begin() {
        continueTimer.take()?.cancel()
        guard !hasBegun, exchange != nil else { return }
        hasBegun = true
        // Detached, as the caller's code must not run on the loop.
        pump = Task.detached { [body, load] in await self.pull(body, load: load) }
    }

    func consume(_ count: Int) {
        guard count > 0 else { return }
        pending = count == pending.count ? Data() : pending.dropFirst(count)
        sent += Int64(count)
        load?.noteSent(sent, of: body.length)
        exchange?.noteActivity()
        if pending.isEmpty { drained.notify() }
    }

    func stop() {
        continueTimer.take()?.cancel()
        pump.take()?.cancel()
        exchange = nil
        pending = Data()
    }

    private nonisolated func pull(_ body: FerryBody, load: LoadControl?) async {
        do {
            var remaining: Int64? = body.length
            for try await chunk in body {
                for start in stride(from: 0, to: chunk.count, by: Self.sliceSize) {
                    let slice: Data = chunk.dropFirst(start).prefix(Self.sliceSize)
                    remaining? -= Int64(slice.count)
                    guard remaining ?? 0 >= 0 else { throw Self.lengthMismatch }
                    // The exchange is notified of an interruption directly, so do not report it as a failure of the
                    // body.
                    do { try await load?.checkpoint() } catch { return }
                    // The last byte of a stated length completes the request, and the response may arrive immediately.
                    try await offer(slice, isLast: remaining == 0 && trailerProvider == nil)
                }
            }
            guard remaining ?? 0 == 0 else { throw Self.lengthMismatch }
            if let trailerProvider { try await setTrailers(try await trailerProvider()) }
            try await offer(Data(), isLast: true)
        } catch {
            await fail(error)
        }
    }

    private nonisolated static var lengthMismatch: FerryError {
        FerryError(.bodyLengthMismatch, "The request's body does not have its stated length")
    }

    private func setTrailers(_ fields: FerryHeaders) throws {
        try fields.validate()
        // These frame or route a message, and must come before its body (RFC 9110 6.5.1).
        if let name = ["Content-Length", "Host", "Trailer", "Transfer-Encoding"].first(where: fields.contains) {
            throw FerryError(.invalidHeader, "\(name) cannot be a trailer")
        }
        guard fields.byteCount <= HTTPLimits.http2FieldBytes else {
            throw FerryError(.headersTooLarge, "The request's trailers exceed \(HTTPLimits.http2FieldBytes) bytes")
        }
        trailers = fields
    }

    private func offer(_ slice: Data, isLast: Bool) async throws {
        guard !isSourceDone else { return }
        while !pending.isEmpty { try await drained.next().value() }
        guard let exchange else { throw CancellationError() }
        pending = slice
        isSourceDone = isLast
        exchange.noteActivity()
        exchange.connection?.uploadDidAdvance(exchange)
    }

    private func fail(_ error: any Error) {
        let own: FerryError? = error as? FerryError
        // Wrap the error, so that a failure of another request that feeds this body is not mistaken for this one's.
        let failure: FerryError =
            own.flatMap { $0.url == nil ? $0 : nil }
            ?? FerryError(
                .requestBodyFailed, "The request's body could not be read: \("\(error)".printable)", cause: error)
        exchange?.abort(with: failure)
    }
}
