import FerryCore
import FerryHTTP
import FerryServer
import FoundationEssentials

/// Bytes that a script sends, and what befalls them on the way.
struct Transmission: Sendable {
    /// Nil for raw bytes.
    let head: ScriptedHead?
    let body: FerryBody
    var interruptions: [(offset: Int64, steps: [FerryFaultyServer.Script.Step])] = []
    var drip: (bytes: Int, interval: Duration)?
}

/// All of a scripted reply but its body.
struct ScriptedHead: Sendable {
    /// A head as it goes out, and what it commits the server to.
    struct Encoded {
        var bytes = Data()
        var hasBody: Bool = true
        var isChunked: Bool = false
        var closes: Bool = false
    }

    let status: FerryStatus
    let headers: FerryHeaders
    let framing: FerryFaultyServer.Framing
    let trailers: FerryHeaders

    func encoded(for body: FerryBody, answering request: ServerRequest?) -> Encoded {
        var result = Encoded(hasBody: status.allowsBody(answering: request?.method ?? .get))
        var fields: FerryHeaders = headers
        let isDescribed: Bool = status.allowsBody(answering: request?.method == "CONNECT" ? "CONNECT" : .get)
        if isDescribed, !fields.contains("Content-Type") { fields["Content-Type"] = body.mediaType }
        if isDescribed, framing != .untilClose, !fields.contains("Content-Length"),
            !fields.contains("Transfer-Encoding")
        {
            if let length = body.length, framing == .automatic, trailers.isEmpty {
                fields["Content-Length"] = String(length)
            } else if request?.version != .http10 {
                fields["Transfer-Encoding"] = "chunked"
            }
        }
        result.isChunked = result.hasBody && fields.tokens(in: "Transfer-Encoding").last == "chunked"
        let endsByClosing: Bool = result.hasBody && !result.isChunked && !fields.contains("Content-Length")
        if status.code >= 200, endsByClosing || request?.keepsAlive == false || request?.version == .http10 {
            fields.addMissing(from: ["Connection": "close"])
        }
        result.closes = endsByClosing || framing == .untilClose || fields.tokens(in: "Connection").contains("close")

        var encoder = HTTP1Encoder()
        encoder.writeStatusLine(status)
        encoder.writeFields(fields)
        encoder.endLine()
        result.bytes = Data(encoder.bytes)
        return result
    }
}
