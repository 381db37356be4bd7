import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// The request received so far on one HTTP/2 stream. The stream's flow-control window bounds the buffered body.
@LoopActor
final class HTTP2Request: TrailerSource {
    private final class Reader: BodyReader {
        let request: HTTP2Request

        init(_ request: HTTP2Request) { self.request = request }

        func read() async throws -> Data? { try await request.read() }
    }

    var hasHead: Bool = false
    private(set) var method: FerryMethod = .get
    private(set) var trailers = FerryHeaders()
    private(set) var isComplete: Bool = false
    /// The error that the client caused, if any.
    private(set) var failure: FerryError?

    private let id: Int32
    private let owner: HTTP2Server
    private var target: String?
    private var authority: String?
    private var headers = FerryHeaders()
    private var fieldBytes: Int = 0
    private var inbox = Data()
    private var bodyBytes: Int64 = 0
    private var dataRate: MinimumDataRate
    private var owesContinue: Bool = false
    private var isClosed: Bool = false
    private var change = LoopSignal()

    init(id: Int32, on owner: HTTP2Server) {
        self.id = id
        self.owner = owner
        dataRate = MinimumDataRate(owner.server.configuration)
    }

    private var configuration: ServerConfiguration { owner.server.configuration }

    /// nghttp2 has checked the field, and that the body matches `content-length`.
    func receive(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) {
        // As SETTINGS_MAX_HEADER_LIST_SIZE counts them.
        fieldBytes += name.count + value.count + 32
        guard fieldBytes <= configuration.maximumHeaderBytes else {
            let limit: Int = configuration.maximumHeaderBytes
            failure = failure ?? FerryError(.headersTooLarge, "The request's fields exceed the limit of \(limit) bytes")
            return
        }
        if hasHead {
            trailers.appendChecked(name: name, value: value.trimmingSpaces)
        } else if name.first != UInt8(ascii: ":") {
            headers.appendChecked(name: name, value: value.trimmingSpaces)
        } else if name.equalsIgnoringCase(":method") {
            method = FerryMethod(rawValue: String(fieldBytes: value))
        } else if name.equalsIgnoringCase(":path") {
            target = String(fieldBytes: value)
        } else if name.equalsIgnoringCase(":authority") {
            authority = String(fieldBytes: value)
        }
    }

    func receive(data: UnsafeRawBufferPointer) {
        bodyBytes += Int64(data.count)
        if bodyBytes > configuration.maximumBodyBytes {
            failure = .requestTooLarge(limit: configuration.maximumBodyBytes)
        } else {
            inbox.append(contentsOf: data)
        }
        change.notify()
    }

    func receiveEnd() {
        isComplete = true
        change.notify()
    }

    /// Cancels any pending `100 Continue`, which cannot be sent once the response has begun.
    func forgoContinue() { owesContinue = false }

    func close() {
        isClosed = true
        change.notify()
    }

    /// The request as a handler gets it.
    func make() throws(Refusal) -> ServerRequest {
        if owner.connection.isRefused { throw Refusal(503, "The server has too many connections; try again later") }
        if let failure { throw Refusal(failure) }
        let length: Int64? = headers["content-length"].flatMap { Int64($0) }
        if let length, length > configuration.maximumBodyBytes {
            throw Refusal(.requestTooLarge(limit: configuration.maximumBodyBytes))
        }
        if let authority { headers["host"] = authority }
        owesContinue = headers.tokens(in: "expect").contains("100-continue")
        let body: FerryBody =
            isComplete ? .data(inbox) : FerryBody(provider: OneShotBody { Reader(self) }, length: length)
        return ServerRequest(
            method: method, target: target ?? authority ?? "", version: .http2, headers: headers, body: body,
            peer: owner.connection.peer, keepsAlive: true, trailerSource: self, http2: owner)
    }

    private func read() async throws -> Data? {
        if owesContinue, !isClosed {
            owesContinue = false
            owner.session.addField(":status", "100")
            owner.session.submitInterimResponse(on: id)
            owner.flush()
        }
        while inbox.isEmpty, !isComplete, failure == nil {
            if isClosed {
                failure = FerryError(.connectionLost, "The stream ended in the middle of the request's body")
            } else if dataRate.isSpent {
                failure = FerryError(.idleTimedOut, "The request's body stopped, or came too slowly")
            } else {
                let start: Uptime = .now
                try await change.next().value(until: start.after(dataRate.left))
                dataRate.didWait(Uptime.now - start)
            }
        }
        if let failure { throw failure }
        guard !inbox.isEmpty else { return nil }
        dataRate.didReceive(inbox.count)
        if !isClosed {
            owner.session.consume(inbox.count, on: id)
            owner.flush()
        }
        defer { inbox = Data() }
        return inbox
    }
}
