import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

extension HTTP1Server {
    private static let scratch: UnsafeMutableRawBufferPointer = .allocate(byteCount: 64 << 10, alignment: 16)

    /// Offers a request that arrives on an idle connection to `ServerConfiguration.quickAnswer`.
    ///
    /// Returns the next idle deadline, or nil if `serve()` must take over. An unanswered request is left unread, and
    /// `serve()` hits any request or socket error again, so errors are not handled here.
    func serveQuickly() -> Uptime? {
        let stream: any ByteStream = connection.socket.stream
        guard let quickAnswer = server.configuration.quickAnswer, let start = Self.scratch.baseAddress,
            case .bytes(let count)? = try? stream.read(into: Self.scratch)
        else { return nil }
        let bytes = Data(bytes: start, count: count)
        isBetweenRequests = false
        input.startRequest(maximumHeaderBytes: server.configuration.maximumHeaderBytes)
        input.restart(with: bytes)
        guard let head = try? input.takeHead(), head.framing == .length(0), head.version == .http11, head.keepsAlive,
            head.method != .head, !input.hasPendingBytes, let request = try? makeRequest(head),
            let (headers, data) = quickAnswer(request), (try? headers.validate()) != nil
        else {
            input.restart(with: bytes)
            return nil
        }
        let content: FerryBody = .data(data)
        _ = writeHead(ServerResponse(headers: headers, body: content), like: content, for: request, mayKeepAlive: true)
        output.append(data, asChunk: false)
        _ = try? output.send()
        guard output.isFlushed, !stream.mayBeReadable else { return nil }
        isBetweenRequests = true
        return Uptime.now.after(server.configuration.idleTimeout)
    }
}
