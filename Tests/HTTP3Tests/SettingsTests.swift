import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

@Suite struct SettingsTests {
    @Test(arguments: [
        (TestPKI.Leaf.expired, FerryError.Code.certificateExpired), (.wrongHost, .certificateWrongHost),
        (.selfSigned, .certificateUntrusted),
    ])
    func refusesABadCertificate(leaf: TestPKI.Leaf, code: FerryError.Code) async throws {
        let server = try await HTTP3Server(.nginx, certificate: leaf)
        try await failure(code, reachedServer: false) { try await server.session().data(from: server.url()) }
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func holdsTheServerToItsPins(kind: HTTP3Server.Kind) async throws {
        let server = try await HTTP3Server(kind)
        func session(pinning leaf: TestPKI.Leaf) throws -> FerrySession {
            try server.session {
                $0.tls.pins["h3.ferry.test"] = [
                    try .init(keyOrCertificate: Data(contentsOf: server.pki.certificate(leaf)))
                ]
            }
        }
        #expect(try await session(pinning: .good).data(from: server.url()).status == 200)
        let wrong = try session(pinning: .expired)
        // The second try would succeed if the first had left a session to resume.
        for _ in 0..<2 {
            try await failure(.pinMismatch, reachedServer: false) {
                try await wrong.data(from: server.url())
            }
        }
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func waitsForTheTrustHandler(kind: HTTP3Server.Kind) async throws {
        let server = try await HTTP3Server(kind, certificate: .selfSigned)
        let session = try server.session {
            $0.tls.trustHandler = { trust in
                try? await Task.sleep(for: .milliseconds(300))
                return trust.failure?.code == .certificateUntrusted && trust.host == "h3.ferry.test" ? .accept : .reject
            }
        }
        #expect(try await session.data(from: server.url()).status == 200)
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func showsTheClientCertificate(kind: HTTP3Server.Kind) async throws {
        let server = try await HTTP3Server(kind, wantsClientCertificate: true)
        let known = try server.session {
            $0.tls.clientCertificate = .file(server.pki.clientPKCS12, passphrase: TestPKI.passphrase)
        }
        #expect(try await known.data(from: server.url()).status == 200)
        guard kind == .caddy else { return #expect(try await server.session().data(from: server.url()).status == 400) }
        let error = try await failure(.tlsFailed) { try await server.session().data(from: server.url()) }
        #expect("\(error)".contains("wants a client certificate"))
    }

    @Test func resumesTLSSessions() async throws {
        let server = try await HTTP3Server(.caddy)
        let session = try server.session { $0.idleConnectionLifetime = .milliseconds(1) }
        try await eventually { try await session.data(from: server.url()).connection?.isTLSResumed == true }
    }

    @Test func followsTheAddressAndNetworkPolicies() async throws {
        let server = try await HTTP3Server(.nginx)
        try await failure(.addressForbidden) {
            try await server.session { $0.addressPolicy = .publicOnly }.data(from: server.url())
        }

        let (url, _) = try await server.addFile(size: 4 << 20)
        let network = FerryTestPathMonitor(.wifi)
        let session = try server.session { ($0.pathMonitor, $0.networkPolicy.allowsCellular) = (network, false) }
        try await session.stream(FerryRequest(url: url)) { response in
            try await eventually { network.waiterCount > 0 }
            network.set(.cellular)
            let refusal = try await eventuallyFailing { try await session.data(from: server.url()) }
            #expect(await failure { try await response.body.collect(upTo: .max) }?.code == refusal.code)
        }
    }

    @Test func neverGoesAroundAProxy() async throws {
        let (server, proxy) = (try await HTTP3Server(.nginx), try await FerryFaultyServer())
        proxy.on("*", .close)
        let proxies: FerryProxyConfiguration = .all(through: try FerryProxy("http://127.0.0.1:\(proxy.port)"))
        let hopeful = try server.session {
            ($0.httpVersions, $0.assumesHTTP3Capable, $0.proxies) = (allVersions, true, proxies)
        }
        #expect(await failure { try await hopeful.data(from: server.url()) } != nil && proxy.connectionCount > 0)
        try await failure(.unsupportedSetting) {
            try await server.session { $0.proxies = proxies }.data(from: server.url())
        }
    }

    @Test func saysWhyHTTP3AloneCannotBeUsed() async throws {
        let server = try await HTTP3Server(.nginx)
        let plain = try await failure(.unsupportedSetting) {
            try await server.session().data(from: .loopback(port: server.port, path: "/"))
        }
        let old = try await failure(.unsupportedSetting) {
            try await server.session { $0.tls.maximumVersion = .tls12 }.data(from: server.url())
        }
        #expect("\(plain)".contains("https") && "\(old)".contains("TLS 1.3"))
    }

    private func eventuallyFailing(_ work: () async throws -> some Any) async throws -> FerryError {
        var error: FerryError?
        try await eventually {
            error = await failure(of: work)
            return error != nil
        }
        return try #require(error)
    }
}
