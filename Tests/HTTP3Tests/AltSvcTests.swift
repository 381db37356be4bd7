import FerryCore
import Testing

@testable import FerryHTTP

@Suite struct AltSvcTests {
    let origin = Origin(scheme: "https", host: "example.com", port: nil)
    var cache = AltSvcCache()

    func time(_ seconds: Int) -> Uptime { Uptime(nanoseconds: 0).after(.seconds(seconds)) }

    func port(after seconds: Int, isAssumed: Bool = false) -> Int? {
        cache.port(for: origin, isAssumed: isAssumed, at: time(seconds))
    }

    @Test(
        arguments: [
            (#"h3=":443""#, 443), (#"h3-29=":1"; ma=9, h2=":2", h3="Example.com:8443"; persist=1"#, 8443),
            (#"h3="other.example:443""#, nil), (#"h3=":0""#, nil), (#"h3=":65536""#, nil), ("h3", nil), ("clear", nil),
            ("", nil),
            (#"h3=":443"; ma=0"#, nil), (#"h3=":443"; ma=99999999999999999999999"#, 443),
        ] as [(String, Int?)])
    mutating func eachFieldReplacesTheLast(field: String, expected: Int?) {
        cache.note(["Alt-Svc": #"h3=":7""#], in: .http2, from: origin, at: time(0))
        cache.note(["Alt-Svc": field], in: .http2, from: origin, at: time(0))
        cache.note([:], in: .http2, from: origin, at: time(0))
        #expect(port(after: 1) == expected)
    }

    @Test mutating func anOfferExpiresLessItsAge() {
        cache.note(["Alt-Svc": #"h3=":8443"; ma=60"#, "Age": "20"], in: .http2, from: origin, at: time(0))
        #expect([port(after: 39), port(after: 40), port(after: 40, isAssumed: true)] == [8443, nil, 443])
    }

    @Test mutating func aConnectionFieldVoidsAnOfferOnlyInHTTP2() {
        let headers: FerryHeaders = ["Alt-Svc": #"h3=":7""#, "Keep-Alive": "timeout=5"]
        cache.note(headers, in: .http11, from: origin, at: time(0))
        #expect(port(after: 1) == 7)
        cache.note(headers, in: .http2, from: origin, at: time(0))
        #expect(port(after: 1) == nil)
    }

    @Test mutating func failuresBackOffUntilASuccess() {
        cache.noteFailure(of: origin, at: time(0))
        #expect([299, 300].map { port(after: $0, isAssumed: true) } == [nil, 443])
        cache.noteFailure(of: origin, at: time(300))
        #expect([899, 900].map { port(after: $0, isAssumed: true) } == [nil, 443])
        cache.withdrawFailure(of: origin)
        #expect(port(after: 301, isAssumed: true) == 443)
        cache.noteFailure(of: origin, at: time(1000))
        #expect(port(after: 1599, isAssumed: true) == nil)
        cache.noteSuccess(of: origin)
        cache.noteFailure(of: origin, at: time(1000))
        #expect(port(after: 1300, isAssumed: true) == 443)
    }
}
