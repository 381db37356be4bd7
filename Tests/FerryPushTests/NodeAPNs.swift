import FerryPush
import FerryTestSupport
import FerryTesting
import Foundation

/// Runs apns.mjs until it is released.
final class NodeAPNs: Sendable {
    struct Stats: Decodable {
        let taken, twice, requests, connections, goAways, ignored, skipped, widest, pings, providerTokens: Int
        let headers: [String: String]
        let unindexed: [String]
        let body, client: String
    }

    let pki: TestPKI
    let process: ChildProcess
    let url: URL

    /// Any P-256 key in PKCS #8 is a .p8 file.
    var keyFile: URL { pki.key(.wrongHost) }

    init(goAwayEvery: Int? = nil, rejection: String? = nil, wantsCertificate: Bool = false, isDeaf: Bool = false)
        async throws
    {
        pki = try await TestPKI.shared
        var options: [String: Any] = [
            "certificate": pki.certificate(.good).path, "key": pki.key(.good).path,
            "signingKey": pki.key(.wrongHost).path, "isDeaf": isDeaf,
        ]
        options["goAwayEvery"] = goAwayEvery
        options["rejection"] = rejection
        options["clientRoots"] = wantsCertificate ? pki.ca.path : nil
        let script = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "apns.mjs")
        let json = String(decoding: try JSONSerialization.data(withJSONObject: options), as: UTF8.self)
        process = try ChildProcess("node", [script.path, json])
        url = .loopback(scheme: "https", host: "127.0.0.1", port: Int(try await process.firstLine()) ?? 0, path: "/")
    }

    func provider(
        _ credential: FerryPushProvider.Credential? = nil,
        adjust: (inout FerryPushProvider.Configuration) -> Void = { _ in }
    ) async throws -> FerryPushProvider {
        var configuration = FerryPushProvider.Configuration.impatient
        configuration.session.tls.roots = .file(pki.ca)
        adjust(&configuration)
        let key = try await FerryPushKey(contentsOf: keyFile, keyID: "ABC123DEFG", teamID: "DEF123GHIJ")
        return try FerryPushProvider(
            bundleID: "com.example.app", credential: credential ?? .key(key), environment: .init(endpoint: url),
            configuration: configuration)
    }

    func stats() async throws -> Stats {
        var configuration = FerrySession.Configuration()
        (configuration.tls.roots, configuration.proxies) = (.file(pki.ca), .direct)
        configuration.tls.clientCertificate = .file(pki.clientPKCS12, passphrase: TestPKI.passphrase)
        return try await FerrySession(configuration: configuration).data(from: url.appending(path: "stats")).decode(
            Stats.self)
    }
}

extension FerryPushProvider.Configuration {
    /// Skips the waits between retries, and uses no proxy.
    static var impatient: Self {
        var configuration = Self()
        (configuration.session.clock, configuration.session.proxies) = (
            FerryTestClock(advancesAutomatically: true), .direct
        )
        return configuration
    }
}

func token(_ number: Int, prefix: String = "00") throws -> FerryDeviceToken {
    let digits = String(number, radix: 16)
    return try FerryDeviceToken(prefix + String(repeating: "0", count: 62 - digits.count) + digits)
}

func hello() throws -> FerryNotification { try FerryNotification(FerryAlertPayload(alert: "Hello")) }

/// The `FerryError` that `body` throws, if it throws one.
