import FerryCore
import FerrySockets

/// What one stream of HTTP/2 or HTTP/3 has sent and received, and what its end means for its exchange.
@LoopActor
final class RequestStream {
    let exchange: Exchange
    var progress: BodyProgress
    /// How many bytes the connection had read when this stream began.
    let bytesReadAtStart: Int
    /// The server may have closed the connection before this stream began.
    let couldBeStale: Bool
    var window = ReceiveWindow()
    var state: MultiplexStateMachine.StreamState = .open

    // Exclusivity checks are off because this is accessed for every field, and never across a re-entrant call.
    @exclusivity(unchecked) var parser: StreamResponseParser

    init(exchange: Exchange, version: FerryHTTPVersion, started: Uptime, bytesReadAtStart: Int, couldBeStale: Bool) {
        self.exchange = exchange
        self.bytesReadAtStart = bytesReadAtStart
        self.couldBeStale = couldBeStale
        progress = BodyProgress(started: started)
        parser = StreamResponseParser(version: version)
    }

    var started: Uptime { progress.started }

    var attempt: MultiplexStateMachine.Attempt {
        MultiplexStateMachine.Attempt(
            streamID: exchange.streamID, started: started, couldBeStale: couldBeStale, isWritten: exchange.isWritten,
            hasResponse: exchange.hasResponse, hasBeenResent: exchange.hasBeenResent,
            canBeResent: exchange.canBeResent(wasIgnored: false),
            canBeResentIfIgnored: exchange.canBeResent(wasIgnored: true),
            allowsHTTP1: exchange.plan.route.protocols == .either,
            hasOversizedField: exchange.plan.route.carriesOversizedFields)
    }

    func receiveEndOfFields() throws(FerryError) {
        switch try parser.endSection(answering: exchange.plan.request.method) {
        case .interim(let status, let headers):
            exchange.receive(informational: status, headers: headers, version: parser.version)
            if status.code == 100 { exchange.upload?.begin() }
        case .head(let status, let headers):
            progress.hasLength = parser.length != nil
            exchange.receive(status: status, headers: headers, version: parser.version, length: parser.length)
        case .trailers(let trailers):
            exchange.receive(trailers: trailers)
        }
    }

    func receive(data: UnsafeRawBufferPointer) throws(FerryError) {
        try parser.addData(count: data.count)
        exchange.receive(body: data)
    }

    /// The error for a stream that ends now, before its response has.
    func failure(because reason: String, cause: (any Error)? = nil) -> FerryError {
        guard exchange.hasResponse else { return FerryError(.connectionLost, "No reply came: \(reason)", cause: cause) }
        return .truncated(after: parser.received, of: parser.length, because: reason, cause: cause)
    }
}
