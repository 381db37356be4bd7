import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// Sends the suite's requests over HTTP/3, to a server that passes them on to the suite's own.
private struct Gateway: FerryTransport {
    let server: HTTP3Server
    let transport: FerryHTTPTransport
    /// Goes to the request's own port, at which nothing listens.
    let isDirect: Bool

    func send(_ original: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var request = original
        var parts = try #require(URLComponents(url: original.url, resolvingAgainstBaseURL: false))
        request.headers["X-Upstream"] = parts.port.map(String.init)
        parts.scheme = "https"
        if !isDirect { parts.port = server.port }
        request.url = try #require(parts.url)
        let response = try await transport.send(request)
        #expect(response.version == .http3)
        return FerryResponse(status: response.status, headers: response.headers, body: response.body, request: original)
    }
}

@Suite struct ConformanceTests {
    @Test(arguments: HTTP3Server.Kind.allCases, FerryTransportCheck.all)
    func conforms(kind: HTTP3Server.Kind, check: FerryTransportCheck) async throws {
        let server = try await HTTP3Server(kind)
        let transport = FerryHTTPTransport(configuration: try server.configuration())
        try await check.run(
            on: Gateway(
                server: server, transport: transport, isDirect: check.id == "saysThatARefusedConnectionSentNothing"))
    }
}
