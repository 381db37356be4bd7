import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

/// The code of the `FerryError` that `body` throws.
func failureCode(of body: () async throws -> some Any) async -> FerryError.Code? {
    do { _ = try await body() } catch { return (error as? FerryError)?.code ?? .init(rawValue: "\(error)") }
    return nil
}

@Suite struct PolicyTests {
    let network = FerryTestPathMonitor(.wifi)
    let server: FerryFaultyServer

    init() async throws {
        server = try await FerryFaultyServer()
        server.on("/", .reply("ahoy"))
    }

    private func session(
        _ policy: FerryNetworkPolicy = .init(), _ adjust: (inout FerrySession.Configuration) -> Void = { _ in }
    ) -> FerrySession {
        var configuration = FerrySession.Configuration()
        (configuration.networkPolicy, configuration.pathMonitor, configuration.proxies) = (policy, network, .direct)
        adjust(&configuration)
        return FerrySession(configuration: configuration)
    }

    @Test(arguments: [FerryNetworkPath.offline, .hotspot])
    func aOneShotUploadWaitsForAPathThatItMayTake(path: FerryNetworkPath) async throws {
        network.set(path)
        let session = session(.init(waitsForConnectivity: true, allowsMetered: false))
        let chunks = AsyncStream<Data> {
            $0.yield(Data("cargo".utf8))
            $0.finish()
        }
        let request = FerryRequest(url: server.url(), method: .post, body: .stream(chunks, length: 5))
        let load = Task { try await session.data(for: request) }
        try await eventually { network.waiterCount > 0 }
        #expect(server.connectionCount == 0)
        network.set(.wifi)
        #expect(try await load.value.body == Data("ahoy".utf8))
        #expect(server.requests.map(\.text) == ["cargo"])
    }

    @Test func aWaitEndsByTheTotalTimeoutOrCancellationAlone() async throws {
        network.set(.offline)
        let session = session(.init(waitsForConnectivity: true))
        var request = FerryRequest(url: server.url())
        request.timeouts = FerryTimeouts(connect: .zero, total: .milliseconds(400))
        let code = await failureCode { try await session.data(for: request) }
        #expect(code == .totalTimedOut)
        try await eventually { network.waiterCount == 0 }

        let load = Task { try await session.data(from: server.url()) }
        try await eventually { network.waiterCount > 0 }
        load.cancel()
        await #expect(throws: CancellationError.self) { try await load.value }
        try await eventually { network.waiterCount == 0 }
    }

    @Test func aNameIsLookedUpAgainWhenTheNetworkComes() async throws {
        final class Resolver: FerryResolver {
            let calls = Atomic(0)

            func addresses(for host: String) async throws -> [FerryIPAddress] {
                // The second failure is that of a name server that comes a moment after the route.
                calls.add(1, ordering: .relaxed).newValue > 2 && host == "ship.test"
                    ? ["127.0.0.1"].compactMap { FerryIPAddress($0) } : []
            }
        }
        network.set(.offline)
        let session = session(.init(waitsForConnectivity: true)) { $0.resolver = Resolver() }
        let load = Task {
            try await session.data(from: .loopback(scheme: "http", host: "ship.test", port: server.port, path: "/"))
        }
        try await eventually { network.waiterCount > 0 }
        network.set(.wifi)
        #expect(try await load.value.status == 200)
        let typo = URL.loopback(scheme: "http", host: "shop.test", port: server.port, path: "/")
        #expect(await failureCode { try await session.data(from: typo) } == .hostNotFound)
    }

    @Test func aForbiddenPathIsNamedEvenWithAConnectionInThePool() async throws {
        network.set(.cellular)
        let session = session()
        _ = try await session.data(from: server.url())
        var request = FerryRequest(url: server.url())
        request.networkPolicy = FerryNetworkPolicy(allowsMetered: false)
        #expect(await failureCode { try await session.data(for: request) } == .meteredPathForbidden)
        request.networkPolicy = FerryNetworkPolicy(allowsCellular: false)
        #expect(await failureCode { try await session.data(for: request) } == .cellularPathForbidden)
        #expect(server.requests.count == 1)
        network.set(.hotspot)
        #expect(try await session.data(for: request).status == 200)
    }

    @Test(arguments: [Nginx.Listener.plain, .http2])
    func aLoadEndsWhenItsPathBecomesForbidden(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx(server: "location /slow { echo start; echo_flush; echo_sleep 60; }")
        let session = session(.init(allowsMetered: false)) { $0.tls.roots = .file(nginx.pki.ca) }
        let code = await failureCode {
            try await session.stream(FerryRequest(url: nginx.url("/slow", on: listener))) { response in
                for try await _ in response.body { network.set(.hotspot) }
            }
        }
        #expect(code == .meteredPathForbidden)
        withExtendedLifetime(nginx) {}
    }

    @Test func aLostPathClosesIdleConnectionsAndLetsBusyOnesFinish() async throws {
        let gate = FerryFaultyServer.Gate()
        server.on("/held", .wait(for: gate) + .reply("late"))
        let session = session()
        let held = Task { try await session.data(from: server.url("/held")) }
        try await eventually { server.requests.count == 1 }
        _ = try await session.data(from: server.url())
        try await eventually { network.waiterCount == 2 }
        network.set(.offline)
        try await eventually { server.openConnectionCount == 1 && network.waiterCount == 1 }
        gate.open()
        #expect(try await held.value.body == Data("late".utf8))
        try await eventually { server.openConnectionCount == 0 && network.waiterCount == 0 }
        withExtendedLifetime(session) {}
    }

    @Test func aUnixSocketNeverWaits() async throws {
        let folder = try TemporaryDirectory()
        let local = try await FerryFaultyServer(.init(unixSocketPath: folder.file("s").path))
        local.on("/", .reply("near"))
        network.set(.offline)
        let session = session(.init(waitsForConnectivity: true)) { $0.unixSocketPath = folder.file("s").path }
        #expect(try await session.data(from: server.url()).body == Data("near".utf8))
        await local.stop()
        #expect(await failureCode { try await session.data(from: server.url()) } == .cannotConnect)
        withExtendedLifetime(folder) {}
    }

    @Test func anotherTransportRefusesAPolicy() async throws {
        struct Other: FerryTransport {
            func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
                try request.refuseConnectionSettings()
                throw FixtureError("sent")
            }
        }
        let strict = FerryNetworkPolicy(allowsMetered: false)
        var request = FerryRequest(url: server.url())
        let whole = session(strict) { $0.transport = Other() }
        #expect(await failureCode { try await whole.data(for: request) } == .unsupportedSetting)
        request.networkPolicy = strict
        let single = session { $0.transport = Other() }
        #expect(await failureCode { try await single.data(for: request) } == .unsupportedSetting)
    }

    @Test func tellsAPortalFromAWorkingNetwork() async throws {
        server.on("/empty", .reply(status: 204))
        server.on("/moved", .reply(status: 302, headers: ["Location": "/login"]))
        server.on("/script", .reply(status: 302, headers: ["Location": "javascript:alert(1)"]))
        server.on("/raw", .reply(status: 302, headers: ["Location": "/login?to=a%2Fb&net=The Cafe"]))
        server.on("/511", .reply(status: 511))
        server.on("/down", .reply(status: 503))
        let session = session()
        func check(_ path: String, _ text: String? = nil) async throws -> FerryCaptivePortal? {
            try await session.captivePortal(checking: server.url(path), expecting: text, timeout: .seconds(60))
        }
        #expect(try await check("/empty") == nil)
        #expect(try await check("/", "ahoy") == nil)
        #expect(try await check("/moved")?.signInURL == server.url("/login"))
        #expect(try await check("/raw")?.signInURL?.query() == "to=a%2Fb&net=The%20Cafe")
        for (path, text) in [("/", nil), ("/", "other"), ("/511", nil), ("/script", nil)] as [(String, String?)] {
            let portal = try await check(path, text)
            #expect(portal != nil && portal?.signInURL == nil)
        }
        #expect(await failureCode { try await check("/down") } == .unacceptableStatus)
    }
}
