import FerryClient
import FerryCore
import FerryCrypto
import FerryPlatform

/// The opening handshake (RFC 6455 4.1), as an HTTP request that every layer of a session understands.
package struct WebSocketHandshake {
    private static let ownFields: [String] = [
        "Connection", "Upgrade", "Sec-WebSocket-Key", "Sec-WebSocket-Version", "Sec-WebSocket-Extensions",
    ]

    private(set) var request: FerryRequest
    private let key: String = Data((0..<16).map { _ in UInt8.random(in: 0...255) }).base64EncodedString()
    private let offers: [String]
    private let offersCompression: Bool

    init(_ original: FerryRequest, options: FerryWebSocket.Options) throws(FerryError) {
        guard original.method == .get, original.body == nil, original.trailers == nil else {
            throw FerryError(.invalidRequest, "A WebSocket request must be a GET without a body or trailers")
        }
        let stated: [Substring] = original.headers["Sec-WebSocket-Protocol"]?.split(separator: ",") ?? []
        offers = options.subprotocols + stated.map { String($0).withBytes { String(fieldBytes: $0.trimmingSpaces) } }
        // The names stay out of the message, as some services put a token there.
        guard offers.allSatisfy({ $0.withBytes(\.isToken) }), Set(offers).count == offers.count else {
            throw FerryError(.invalidRequest, "Each subprotocol must be a token, without spaces, and be offered once")
        }
        offersCompression = options.usesCompression
        request = original.bypassingCaches
        request.webSocketMessageLimit = options.maximumMessageBytes
        request.url = try Self.httpURL(for: original.url)
        for name in Self.ownFields { request.headers[name] = nil }
        request.headers.addMissing(from: [
            "Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Key": key, "Sec-WebSocket-Version": "13",
        ])
        if offersCompression { request.headers["Sec-WebSocket-Extensions"] = PerMessageDeflate.offer }
        request.headers["Sec-WebSocket-Protocol"] = offers.isEmpty ? nil : offers.joined(separator: ", ")
    }

    /// The `Sec-WebSocket-Accept` that answers `key`; nil if the system refuses SHA-1.
    package static func proof(for key: String) -> String? {
        let input: [UInt8] = Array((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").utf8)
        return Hash.sha1.digest(of: input).map { Data($0).base64EncodedString() }
    }

    /// What is wrong with the fields of a 101, if anything.
    ///
    /// - Parameter isVerified: Whether the transport has made a handshake of its own, and has checked it.
    func fault(in headers: FerryHeaders, isVerified: Bool) -> String? {
        // Some servers send the field empty when they choose none.
        if let name = headers["Sec-WebSocket-Protocol"], !name.isEmpty, !offers.contains(name) {
            return "The server chose the subprotocol \(name.quoted), which was not offered"
        }
        guard !isVerified else { return nil }
        // A proxy may repeat the fields that the server has sent.
        guard Set(headers.tokens(in: "Upgrade")) == ["websocket"], headers.tokens(in: "Connection").contains("upgrade")
        else { return "The server switched to something other than WebSocket" }
        guard let proof = Self.proof(for: key), Set(headers.values(for: "Sec-WebSocket-Accept")) == [proof] else {
            return "The server's Sec-WebSocket-Accept does not match the request's key"
        }
        let chosen: [String] = headers.tokens(in: "Sec-WebSocket-Extensions")
        if let name = chosen.dropFirst(compression(in: headers) == nil ? 0 : 1).first {
            return "The server chose the extension \(name.quoted), which does not match what was offered"
        }
        return nil
    }

    /// The compression that the fields of a 101 agree to, if any.
    func compression(in headers: FerryHeaders) -> PerMessageDeflate? {
        offersCompression ? headers.tokens(in: "Sec-WebSocket-Extensions").first.flatMap(PerMessageDeflate.init) : nil
    }

    private static func httpURL(for url: URL) throws(FerryError) -> URL {
        let scheme: String = url.scheme?.lowercased() ?? ""
        if scheme == "http" || scheme == "https" { return url }
        guard let url = url.webSocketHandshakeURL else {
            throw FerryError(.unsupportedScheme, "A WebSocket URL must start with ws:// or wss://")
        }
        return url
    }
}
