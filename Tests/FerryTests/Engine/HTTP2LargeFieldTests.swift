import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// nghttp2 ends a connection at one header field over 64 KiB.
@Suite struct HTTP2LargeFieldTests {
    /// HPACK's Huffman code does not shorten it.
    let value = String(repeating: "~", count: 70_000)

    @Test func loadsAResponseOverHTTP1AndResendsItsNeighbour() async throws {
        let pki = try await TestPKI.shared
        let (server, session) = (try await HTTP2Server(pki: pki), FerrySession(trusting: pki))
        let neighbour = session.started(server.url("/silent?1"))
        try await server.wait(for: "GET /silent?1")
        let response = try await session.data(from: server.url("/large-field"))
        #expect(response.headers["x-large"] == value)
        #expect(response.version == .http11)
        #expect(try await neighbour.value.text() == "ok")
    }

    @Test func neverResendsAPostAndNamesTheCause() async throws {
        let pki = try await TestPKI.shared
        let (server, session) = (try await HTTP2Server(pki: pki), FerrySession(trusting: pki))
        let neighbour = session.started(.post(server.url("/silent")))
        try await server.wait(for: "POST /silent")
        let own = try await failure(.headersTooLarge, reachedServer: true) {
            try await session.data(for: .post(server.url("/large-field")))
        }
        #expect(own.message.contains("65536 bytes"))
        let other = try await failure(.connectionLost, reachedServer: true) { try await neighbour.value }
        #expect(other.message.contains("header field too large"))
        #expect(try await server.count("HTTP/1.1") == 0)
        #expect(try await server.count("POST /silent") == 1)
    }

    @Test func failsAResponseWhenOnlyHTTP2IsAllowed() async throws {
        let (server, session) = (try await HTTP2Server(), FerrySession.http2())
        let neighbour = session.started(server.url("/silent?1"))
        try await server.wait(for: "GET /silent?1")
        try await failure(.headersTooLarge, reachedServer: true) {
            try await session.data(from: server.url("/large-field"))
        }
        #expect(try await neighbour.value.text() == "ok")
        try await failure(.malformedMessage) { try await session.data(from: server.url("/bad-hpack")) }
    }

    @Test func sendsARequestOverHTTP1() async throws {
        let pki = try await TestPKI.shared
        let (server, session) = (try await HTTP2Server(pki: pki), FerrySession(trusting: pki))
        let request = FerryRequest(url: server.url("/ok"), headers: ["X-Large": value])
        #expect(try await session.data(for: request).version == .http11)
        #expect(try await session.data(from: server.url("/ok?" + value)).version == .http11)
        #expect(try await session.data(from: server.url("/ok")).version == .http2)
    }

    @Test func keepsARequestApartWhenOnlyHTTP2IsAllowed() async throws {
        let server = try await Nghttpd()
        let session = FerrySession(trusting: server.pki) { $0.httpVersions = [.http2] }
        let neighbour = session.started(.post(server.url(), .endless))
        try await eventually { neighbour.progress.bytesSent > 0 }
        try await failure(.headersTooLarge) {
            try await session.data(for: FerryRequest(url: server.url(), headers: ["X-Large": value]))
        }
        #expect(neighbour.state == .running)
        neighbour.cancel()
        await cancellation { try await neighbour.value }
    }
}
