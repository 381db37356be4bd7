@testable import FerryCore
@testable import FerryHTTP

extension Target {
    private static let http1Words: String = """
        HTTP/1.1 HTTP/1.0 Content-Length: Transfer-Encoding: chunked identity gzip Connection: close keep-alive
        Keep-Alive: timeout= 9223372036854775807 7fffffffffffffff ICY 100 101 204 304 CONNECT
        HTTP/2 HTTP/2.0 binary Proxy-Connection: + ;
        """

    static let http1Request: Target = Target(
        name: "http1-request",
        texts: [
            "GET /a?b HTTP/1.1\r\nHost: x\r\nConnection: keep-alive, close\r\n\r\n",
            "\r\nPUT * HTTP/1.0\r\nContent-Length: 3, 3\r\n\r\nabcGET",
            "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n0\r\nSum: 1\r\n\r\n",
        ], words: http1Words
    ) { Message.check($0, as: .request) }

    static let http1Response: Target = Target(
        name: "http1-response",
        texts: [
            "HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc",
            "HTTP/1.0 404\nA : b\n c\nKeep-Alive: timeout=5\n\nto the end", "ICY 200 OK\r\n\r\nsong",
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Length: 2\r\n\r\n2;x\r\nab\r\n0\r\nSum: 1\r\n\r\n",
        ], words: http1Words
    ) { input in
        let others: [FerryMethod] = [.head, FerryMethod(rawValue: "CONNECT")]
        Message.check(input, as: .response(to: .get))
        Message.check(input, as: .response(to: others[input.count % 2]))
    }
}

/// All that a decoder made of its input.
private struct Message: Equatable {
    var heads: [HTTP1Head] = []
    var body: [UInt8] = []
    var trailers: FerryHeaders?
    /// Where the next message starts. Two readers that differ on this can be played against each other.
    var length: Int?
    var failure: FerryError.Code?

    static func check(_ input: [UInt8], as role: HTTP1Decoder.Role) {
        let limit: Int = input.count % 5 == 0 ? 100 : 1 << 16
        let whole = Message([input], role: role, limit: limit)
        expectEqual(whole, Message(input.pieces, role: role, limit: limit), "cuts change nothing")
        guard let head = whole.heads.last, whole.failure == nil else { return }
        for part in head.headers.rawParts + (whole.trailers?.rawParts ?? []) {
            expectEqual(part, part.fieldValue, "no field holds a NUL or a line's end")
        }
        if case .length(let length) = head.framing { expectEqual(Int(length), whole.body.count, "the body is whole") }

        if head.framing == .chunked { expect(!head.headers.contains("Content-Length"), "no length contradicts chunks") }
        let again = Message([whole.encoded(head, role: role)], role: role, limit: 1 << 20)
        // The encoder writes HTTP/1.1, whose rules differ.
        guard head.version == .http11 else { return }
        expectEqual(again.failure, nil, "what is passed on can be read")
        expectEqual(again.heads.last?.headers.rawParts, head.headers.rawParts, "fields survive being passed on")
        expectEqual(again.body, whole.body, "the body survives being passed on")
    }

    init(_ chunks: [[UInt8]], role: HTTP1Decoder.Role, limit: Int) {
        var decoder = HTTP1Decoder(role: role, maximumHeaderBytes: limit)
        var offset: Int = 0
        do {
            for chunk in chunks where length == nil {
                offset += chunk.count
                try chunk.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                    var input: UnsafeRawBufferPointer = bytes
                    while let event = try decoder.next(from: &input) {
                        switch event {
                        case .head(let head): heads.append(head)
                        case .body(let part): body += part
                        case .end(let fields): (trailers, length) = (fields, offset - input.count)
                        }
                    }
                }
            }
            try decoder.finish(isVouchedFor: true)
        } catch {
            failure = (error as? FerryError)?.code
        }
    }

    private func encoded(_ head: HTTP1Head, role: HTTP1Decoder.Role) -> [UInt8] {
        var encoder = HTTP1Encoder()
        if role == .request {
            encoder.writeRequestLine(method: head.method, target: head.target)
        } else {
            encoder.writeStatusLine(head.status)
        }
        encoder.writeFields(head.headers)
        encoder.endLine()
        guard head.framing == .chunked else { return encoder.bytes + body }
        for part in body.isEmpty ? [[]] : [body, []] {
            encoder.writeChunkSize(part.count)
            encoder.bytes += part
            encoder.endLine()
        }
        return encoder.bytes
    }
}
