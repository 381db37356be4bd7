import FerryCore
import FerryHTTP
import Testing

@Suite struct RequestFramingTests {
    static let post = "POST / HTTP/1.1\r\nHost: a\r\n"
    static let chunked = post + "Transfer-Encoding: chunked\r\n\r\n"

    /// The input, its body, and whether the connection stays open.
    static let accepted: [(String, String, Bool)] = [
        ("GET / HTTP/1.1\r\nHost: a\r\n\r\n", "", true),
        ("\r\n\r\nGET / HTTP/1.1\r\n\r\n", "", true),
        ("GET / HTTP/1.0\r\n\r\n", "", false),
        ("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n", "", true),
        ("GET / HTTP/1.1\r\nConnection: TE, CLOSE\r\n\r\n", "", false),
        ("GET / HTTP/1.9\r\n\r\n", "", true),
        (post + "\r\n", "", true),
        (post + "Content-Length: 3\r\n\r\nabc", "abc", true),
        (post + "content-length:\t003 \r\n\r\nabc", "abc", true),
        (post + "Content-Length: 3, 3\r\nContent-Length: 3\r\n\r\nabc", "abc", true),
        (post + "Transfer-Encoding: Chunked\r\n\r\n0\r\n\r\n", "", true),
        (chunked + "2\r\nab\r\n00A\r\n0123456789\r\n000\r\n\r\n", "ab0123456789", true),
        (chunked + "2 ;a=\"b;c\"\r\nab\r\n0;z\r\nSum: 1\r\n\r\n", "ab", true),
    ]

    static let refused: [String] =
        [
            "GET /\r\n\r\n", "GET  / HTTP/1.1\r\n\r\n", "GET /a b HTTP/1.1\r\n\r\n", "GET / HTTP/1.1 \r\n\r\n",
            " GET / HTTP/1.1\r\n\r\n", "GET\t/ HTTP/1.1\r\n\r\n", "GET / http/1.1\r\n\r\n", "GET / HTTP/1.10\r\n\r\n",
            "GET  HTTP/1.1\r\n\r\n", "G@T / HTTP/1.1\r\n\r\n", "GET /\0 HTTP/1.1\r\n\r\n", "GET /\rx HTTP/1.1\r\n\r\n",
            "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\u{16}\u{3}\u{1}\u{2}\0", "GET / HTTP/1.1\n\n",
            "\nGET / HTTP/1.1\r\n\r\n",
            post + "\n", post + "A: b\nContent-Length: 1\r\n\r\nx", post + "A: b\rContent-Length: 1\r\n\r\nx",
            post + "A: b\0\r\n\r\n", post + "A: b\r\n c\r\n\r\n", post + "A\r\n\r\n", post + ": b\r\n\r\n",
            post + "Ä: b\r\n\r\n", "GET / HTTP/1.1\r\n Host: a\r\n\r\n",
            post + "Content-Length : 1\r\n\r\nx", post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
            post + "Content-Length: 1, 2\r\n\r\nxx", post + "Content-Length: +1\r\n\r\nx",
            post + "Content-Length: -1\r\n\r\n", post + "Content-Length: 0x1\r\n\r\nx",
            post + "Content-Length:\r\n\r\n",
            post + "Content-Length: 1 1\r\n\r\nx", post + "Content-Length: 9223372036854775808\r\n\r\n",
            post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
            post + "Transfer-Encoding: chunked\r\nContent-Length: 0\r\n\r\n0\r\n\r\n",
            post + "Transfer-Encoding : chunked\r\n\r\n0\r\n\r\n",
            "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
            chunked + "\r\n", chunked + "g\r\n", chunked + "-1\r\n", chunked + "0x1\r\nx\r\n0\r\n\r\n",
            chunked + " 1\r\nx\r\n0\r\n\r\n", chunked + "1 1\r\nx\r\n0\r\n\r\n", chunked + "10000000000000001\r\nx\r\n",
            chunked + "1\nx\r\n0\r\n\r\n", chunked + "1;a\nx\r\n0\r\n\r\n", chunked + "1;a\rb\r\nx\r\n0\r\n\r\n",
            chunked + "1\r\nx\n0\r\n\r\n", chunked + "1\r\nxy\r\n0\r\n\r\n", chunked + "1\r\nx0\r\n\r\n",
            chunked + "0\r\n\n", chunked + "0\r\nGET / HTTP/1.1\r\n\r\n",
        ]
        + [
            "", "identity", "gzip", "xchunked", "\"chunked\"", "chunked;a=b", "\u{B}chunked", "chunked, chunked",
            "gzip, chunked", "chunked, gzip", "chunked, identity", "identity, chunked",
            "chunked\r\nTransfer-Encoding: identity",
        ].map { post + "Transfer-Encoding: \($0)\r\n\r\n0\r\n\r\n" }

    @Test(arguments: accepted)
    func readsARequestAndNothingBeyondIt(input: String, body: String, keepsAlive: Bool) {
        let decoding = Decoding(input + "NEXT", as: .request)
        #expect(decoding.message == nil)
        #expect(decoding.text == body)
        #expect(decoding.heads.map(\.keepsAlive) == [keepsAlive])
        #expect(decoding.rest == Array("NEXT".utf8))
    }

    @Test(arguments: refused)
    func refusesWhatTwoPartiesCouldReadDifferently(input: String) {
        #expect(Decoding(input, as: .request).code == .malformedMessage)
    }

    @Test(arguments: [("GET", "/a?b=c"), ("OPTIONS", "*"), ("CONNECT", "a:443"), ("M-SEARCH", "http://a/é")])
    func readsEveryFormOfTarget(method: String, target: String) throws {
        let head = try #require(Decoding("\(method) \(target) HTTP/1.1\r\n\r\n", as: .request).heads.first)
        #expect(head.method.rawValue == method && head.target == target)
    }

    @Test func keepsFieldsInOrderAndTrailersApart() {
        let input = Self.post + "A: 1:2\r\nB:\r\na: 3\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nA: 4\r\n\r\n"
        let decoding = Decoding(input, as: .request)
        #expect(
            decoding.heads.first?.headers == [
                "Host": "a", "A": "1:2", "B": "", "a": "3", "Transfer-Encoding": "chunked",
            ])
        #expect(decoding.trailers == ["A": "4"])
    }

    @Test func holdsAHeadToItsLimitExactly() {
        let input = Self.post + "\r\n"
        #expect(Decoding(input, as: .request, limit: input.utf8.count).code == nil)
        #expect(Decoding(input, as: .request, limit: input.utf8.count - 1).code == .headersTooLarge)
    }

    @Test func limitsFieldsBlankLinesTrailersAndExtensions() {
        func fields(_ count: Int) -> String {
            "GET / HTTP/1.1\r\n" + String(repeating: "a:\r\n", count: count) + "\r\n"
        }
        let long = String(repeating: "x", count: 20_000)
        #expect(Decoding(fields(4096), as: .request).code == nil)
        #expect(Decoding(fields(4097), as: .request).code == .headersTooLarge)
        #expect(Decoding(String(repeating: "\r\n", count: 99), as: .request, limit: 99).code == .headersTooLarge)
        #expect(Decoding(Self.chunked + "0\r\nA: " + long, as: .request, limit: 99).code == .headersTooLarge)
        #expect(Decoding(Self.chunked + "1;" + long, as: .request).code == .malformedMessage)
    }
}
