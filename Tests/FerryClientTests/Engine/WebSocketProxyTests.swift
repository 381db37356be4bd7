import Ferry
import FerryTestSupport
import Foundation
import Testing

@Suite struct WebSocketProxyTests {
    @Test(arguments: ["ws", "wss"]) func aWebSocketIsTunnelledThroughTinyproxy(scheme: String) async throws {
        let server = try await PythonServer.webSockets(certificate: scheme == "wss" ? .good : nil)
        let proxy = try await ProxyServer.tinyproxy(guarded: true)
        var configuration = FerrySession.Configuration()
        configuration.proxies = .all(through: try FerryProxy("http://bob:builder@\(proxy.address)"))
        configuration.tls.roots = .file(try await TestPKI.shared.ca)
        let socket = try await FerrySession(configuration: configuration).webSocket(to: server.url(scheme: scheme))
        try await socket.send("ahoy")
        #expect(try await socket.receive() == .text("ahoy"))
        try await socket.close()
        try await proxy.waitForLog(of: "CONNECT 127.0.0.1:\(server.port) ")
    }
}
