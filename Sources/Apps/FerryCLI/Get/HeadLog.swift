import Ferry
import FoundationEssentials
import Synchronization

/// Collects the heads of the responses on the way to the last one, for `-i`, `-I` and `-D`.
final class HeadLog: FerryMiddleware {
    let isWanted: Bool
    private let dump: Sink?
    private let hops = Mutex<[FerryResponse<Void>]>([])
    private let hasDumped = Atomic<Bool>(false)

    init(_ arguments: Arguments) throws {
        dump = try arguments.value(.dumpHeader).map(Sink.init(path:))
        isWanted = dump != nil || arguments.includesHead
    }

    func send(_ original: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = original
        if request.isHTTP { request.informationalHandler = { interim in self.hops.withLock { $0.append(interim) } } }
        let response: FerryResponse<FerryBody> = try await next.send(request)
        hops.withLock { $0.append(response.replacingBody(with: ())) }
        return response
    }

    func startLoad() { hops.withLock { $0 = [] } }

    /// Returns the text of the load's heads, having written it where `-D` says.
    func record(final: FerryResponse<FerryBody>) throws -> Data {
        guard isWanted else { return Data() }
        var heads: [FerryResponse<Void>] = hops.withLock { $0 }
        startLoad()
        // The last hop is the final response, unless that response was produced without a hop.
        if heads.last?.url == final.url { heads.removeLast() }
        var text: String = ""
        for head in heads + [final.replacingBody(with: ())] {
            let lines: [String] = [head.statusLine] + head.headers.map { "\($0.name): \($0.value)" } + [""]
            text += lines.map { $0.terminalSafe + "\r\n" }.joined()
        }
        try dump?.write(Data(text.utf8))
        hasDumped.store(true, ordering: .relaxed)
        return Data(text.utf8)
    }

    /// Returns the text of the fields that followed the body, having written it where `-D` says.
    func record(trailers: FerryHeaders) throws -> Data {
        guard isWanted, !trailers.isEmpty else { return Data() }
        let text = Data(trailers.map { "\($0.name): \($0.value)".terminalSafe + "\r\n" }.joined().utf8)
        try dump?.write(text)
        return text
    }

    func finish() throws {
        if hasDumped.load(ordering: .relaxed) { try dump?.commit() } else { dump?.discard() }
    }
}
