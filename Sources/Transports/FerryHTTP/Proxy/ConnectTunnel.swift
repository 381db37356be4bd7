import FerryCore
import FerrySockets
import FoundationEssentials

/// Asks an HTTP proxy for a tunnel (RFC 9110 9.3.6).
@LoopActor
enum ConnectTunnel {
    /// - Parameter headerLimit: For the proxy's reply, whose body is never shown: it could pass for the server's.
    static func open(to destination: Origin, through hop: ProxyHop, on socket: AsyncSocket, headerLimit: Int)
        async throws
    {
        let (method, target): (FerryMethod, String) = (
            FerryMethod(rawValue: "CONNECT"), "\(destination.bracketedHost):\(destination.port)"
        )
        var headers: FerryHeaders = ["Host": target]
        headers["User-Agent"] = hop.userAgent
        hop.authorize?(&headers, method, target)
        try headers.validate()
        var encoder = HTTP1Encoder()
        encoder.writeRequestLine(method: method, target: target)
        encoder.writeFields(headers)
        encoder.endLine()
        try await socket.write(Data(encoder.bytes))

        let reply: HTTP1Head = try await readHead(from: socket, limit: headerLimit)
        // Some proxies answer a wrong password with 401.
        if reply.status.code == 407 || reply.status.code == 401 {
            throw ProxyRefusal(by: hop.proxy, headers: reply.headers)
        }
        guard reply.status.isSuccess else {
            let isOutage: Bool = [500, 502, 503, 504].contains(reply.status.code)
            throw TunnelRefusal(
                failure: hop.proxy.failure("answered \(reply.status) for \(target)", isOutage: isOutage))
        }
    }

    private static func readHead(from socket: AsyncSocket, limit: Int) async throws -> HTTP1Head {
        // As for HEAD, no field makes a body follow.
        var decoder = HTTP1Decoder(role: .response(to: .head), maximumHeaderBytes: limit)
        // A byte at a time, as what follows the head is the server's.
        while let data = try await socket.read(upTo: 1) {
            let head: HTTP1Head? = try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                var input: UnsafeRawBufferPointer = bytes
                while let event = try decoder.next(from: &input) {
                    if case .head(let head) = event, !head.isInterim { return head }
                }
                return nil
            }
            if let head { return head }
        }
        throw FerryError(.connectionLost, "It closed the connection before sending a whole reply")
    }
}
