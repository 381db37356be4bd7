import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// A session's connection settings reach the engine through a wrapper that knows nothing of them.
@Suite struct WrapperTests {
    private let wrapped = PassThrough(inner: FerryHTTPTransport())

    @Test func theNetworkPolicyHoldsARequestBack() async throws {
        let (server, network) = (try await FerryFaultyServer.playing(.reply("ahoy")), FerryTestPathMonitor(.offline))
        let session = makeSession(wrapped) {
            $0.networkPolicy = FerryNetworkPolicy(waitsForConnectivity: true)
            $0.pathMonitor = network
        }
        let load = Task { try await session.text(server.url()) }
        try await eventually { network.waiterCount > 0 }
        #expect(server.connectionCount == 0)
        network.set(.wifi)
        #expect(try await load.value == "ahoy")
    }

    @Test func sessionsThatShareATransportKeepTheirOwnTrust() async throws {
        let (server, pki) = (try await PythonServer.webSockets(certificate: .good), try await TestPKI.shared)
        let url = server.url(scheme: "https")
        let trusting = makeSession(wrapped) { $0.tls.roots = .file(pki.ca) }
        #expect(try await trusting.data(from: url).status == 426)
        try await failure(.certificateUntrusted) { try await makeSession(wrapped).data(from: url) }
        let other = try FerryPublicKeyPin("sha256//" + Data(count: 32).base64EncodedString())
        let pinning = makeSession(wrapped) {
            $0.tls.roots = .file(pki.ca)
            $0.tls.pins["*"] = [other]
        }
        try await failure(.pinMismatch) { try await pinning.data(from: url) }
    }
}
