import FerryPush
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

@Suite struct ProviderTests {
    @Test func aPushCarriesWhatAppleAsksFor() async throws {
        let apns = try await NodeAPNs()
        var notification = try FerryNotification(FerryVoIPPayload(data: ["caller": "Zoë"]))
        (notification.collapseID, notification.expiration) = ("call", Date(timeIntervalSince1970: 1_800_000_000.7))
        notification.id = UUID(uuidString: "123E4567-E89B-12D3-A456-426614174000")
        let result = try await apns.provider().send(notification, to: FerryDeviceToken("<00FF 12ab>"))
        #expect(result.isAccepted && result.status == 200 && result.id == notification.id)
        let stats = try await apns.stats()
        let expected = [
            ":method": "POST", ":path": "/3/device/00ff12ab", "apns-topic": "com.example.app.voip",
            "apns-push-type": "voip",
            "apns-priority": "10", "apns-collapse-id": "call", "apns-expiration": "1800000000",
            "apns-id": "123e4567-e89b-12d3-a456-426614174000",
        ]
        #expect(stats.headers.filter { expected[$0.key] != nil } == expected)
        #expect(stats.body == #"{"aps":{},"caller":"Zoë"}"#)
        #expect(Set(stats.unindexed) == [":path", "authorization"])
    }

    @Test func aHundredThousandPushesOutlastGoAwaysWithNoneLostAndNoneTwice() async throws {
        let (apns, count) = (try await NodeAPNs(goAwayEvery: 7000), 100_000)
        var reported = Set<FerryDeviceToken>()
        let summary = try await apns.provider().send(hello(), to: (0..<count).map { try token($0) }) { token, _ in
            reported.insert(token)
        }
        let stats = try await apns.stats()
        #expect(summary.accepted == count && reported.count == count, "\(summary)")
        #expect(stats.taken == count && stats.twice == 0)
        #expect(stats.goAways == 14 && stats.connections == 15 && stats.ignored > 0)
        #expect(stats.providerTokens == 1 && stats.skipped == 0 && stats.widest > 1)
    }

    @Test(arguments: [
        ("a0", 410, "Unregistered"), ("a1", 410, "ExpiredToken"), ("a2", 418, "NewReason\u{1B}[2J"),
        ("a3", 503, "ServiceUnavailable"),
    ])
    func aRefusalKeepsItsStatusAndReasonAndIsNotRepeated(prefix: String, status: Int, reason: String) async throws {
        let apns = try await NodeAPNs()
        let result = try await apns.provider().send(hello(), to: token(1, prefix: prefix))
        #expect(result.outcome == .refused && result.status?.code == status && result.reason?.rawValue == reason)
        #expect((result.deadSince != nil) == (status == 410) && !result.description.contains("\u{1B}"))
        if prefix == "a0" { #expect(result.deadSince == Date(timeIntervalSince1970: 1_700_000_000.123)) }
        #expect(try await apns.stats().requests == 1)
    }

    @Test(arguments: ["b0", "b1", "b2"]) func aPushThatCertainlyWasNotTakenGoesAgain(prefix: String) async throws {
        let apns = try await NodeAPNs()
        #expect(try await apns.provider().send(hello(), to: token(1, prefix: prefix)).isAccepted)
        let stats = try await apns.stats()
        #expect(stats.requests == 2 && stats.taken == 1 && stats.connections == (prefix == "b2" ? 2 : 1))
    }

    @Test(arguments: ["c0", "c1", "c2"]) func anUnansweredPushIsUnknownAndNeverRepeated(prefix: String) async throws {
        let apns = try await NodeAPNs()
        let provider = try await apns.provider { if prefix == "c2" { $0.session.timeouts.idle = .seconds(2) } }
        #expect(try await provider.send(hello(), to: token(0)).isAccepted)
        let result = try await provider.send(hello(), to: token(1, prefix: prefix))
        #expect(result.outcome == .unknown && result.status == nil && result.error is FerryError)
        #expect(try await provider.send(hello(), to: token(2)).isAccepted)
        #expect(try await apns.stats().requests == 3)
    }

    @Test func aConnectionThatDiesMidFlightCostsOnlyThePushesOnIt() async throws {
        let apns = try await NodeAPNs()
        let tokens = try (0..<4000).map { try token($0, prefix: $0 == 1500 ? "c0" : "00") }
        let summary = try await apns.provider().send(hello(), to: tokens)
        let stats = try await apns.stats()
        #expect(summary.accepted + summary.unknown == 4000 && (1...500).contains(summary.unknown), "\(summary)")
        #expect(stats.twice == 0 && stats.taken >= summary.accepted)
    }

    @Test func aRejectedConnectionGivesItsReasonToAllThatWaitedForIt() async throws {
        let apns = try await NodeAPNs(rejection: "BadCertificateEnvironment")
        var reasons = Set<FerryPushReason?>()
        let summary = try await apns.provider().send(hello(), to: (0..<500).map { try token($0) }) {
            reasons.insert($1.reason)
        }
        #expect(summary.notSent == 500 && reasons == [.badCertificateEnvironment])
        #expect(apns.process.output.split(separator: "\n").count < 100)
    }

    @Test func aServerOutOfReachIsTriedByThePolicyAndThenReportedAsNotSent() async throws {
        let apns = try await NodeAPNs()
        let (port, clock) = (try ReservedPort(), FerryTestClock(advancesAutomatically: true))
        var configuration = FerryPushProvider.Configuration.impatient
        configuration.session.clock = clock
        let provider = try FerryPushProvider(
            bundleID: "a.b", credential: .key(await FerryPushKey(contentsOf: apns.keyFile, keyID: "A", teamID: "B")),
            environment: .init(endpoint: .loopback(scheme: "https", host: "127.0.0.1", port: port.number, path: "/")),
            configuration: configuration)
        let result = try await provider.send(hello(), to: token(1))
        #expect(result.outcome == .notSent && (result.error as? FerryError)?.code == .cannotConnect)
        #expect(clock.sleeps.count == 3 && !port.isListening)
    }

    @Test func aCertificateStandsInForTheToken() async throws {
        let apns = try await NodeAPNs(wantsCertificate: true)
        let provider = try await apns.provider(
            .certificate(.file(apns.pki.clientPKCS12, passphrase: TestPKI.passphrase)))
        #expect(try await provider.send(hello(), to: token(1)).isAccepted)
        let stats = try await apns.stats()
        #expect(stats.client == "client" && stats.headers["authorization"] == nil)
        // TLS 1.3 rejects a client only after its handshake has ended, when a request could already be out.
        let stranger = try await apns.provider(
            .certificate(.file(apns.pki.certificate(.selfSigned), key: apns.pki.key(.selfSigned))))
        #expect(try await stranger.send(hello(), to: token(2)).outcome == .notSent)
    }

    @Test func anotherKeysSignatureIsRefused() async throws {
        let apns = try await NodeAPNs()
        let key = try await FerryPushKey(contentsOf: apns.pki.key(.expired), keyID: "ABC123DEFG", teamID: "DEF123GHIJ")
        #expect(try await apns.provider(.key(key)).send(hello(), to: token(1)).reason == .invalidProviderToken)
    }

    @Test func aTokenAgesFromItsOwnIssueAndEverySignatureVerifies() async throws {
        let apns = try await NodeAPNs()
        let minutes = Mutex(0.0)
        let start = Date()
        let provider = try await apns.provider { $0.now = { start + 60 * minutes.withLock { $0 } } }
        for (minute, tokens) in [(39.0, 1), (41, 1), (78, 1), (80, 2), (99, 2)] {
            minutes.withLock { $0 = minute }
            #expect(try await provider.send(hello(), to: token(Int(minute))).isAccepted)
            #expect(try await apns.stats().providerTokens == tokens, "at minute \(minute)")
        }
        // One signature in 128 has a half that starts with a zero.
        for round in 0..<600 {
            minutes.withLock { $0 += 45 }
            try #require(try await provider.send(hello(), to: token(round + 100)).isAccepted)
        }
    }

    @Test func aTokenThatIsAlwaysCalledExpiredIsRenewedOnlyOnce() async throws {
        let apns = try await NodeAPNs()
        let summary = try await apns.provider { $0.maximumConcurrentPushes = 10 }
            .send(hello(), to: (0..<100).map { try token($0, prefix: "a4") })
        #expect(summary.refused == 100)
        #expect(try await apns.stats().providerTokens == 2)
    }

    @Test func aHugeReplyIsNotReadAndItsStatusStands() async throws {
        let apns = try await NodeAPNs()
        let result = try await apns.provider().send(hello(), to: token(1, prefix: "a5"))
        #expect(result.outcome == .refused && result.status == 400 && result.reason == nil)
    }

    @Test func aListOfChannelsThatIsCutShortSaysSo() async throws {
        let apns = try await NodeAPNs()
        #expect(await failure { try await apns.provider().channelIDs() }?.code == .truncatedBody)
        withExtendedLifetime(apns) {}
    }

    @Test func aConnectionThatAnswersNoPingIsReplaced() async throws {
        let apns = try await NodeAPNs(isDeaf: true)
        let provider = try await apns.provider { $0.pingInterval = .milliseconds(30) }
        #expect(try await provider.send(hello(), to: token(1)).isAccepted)
        try await apns.process.waitUntil("the client to close") { apns.process.output.contains("closed") }
        #expect(apns.process.output.split(separator: "\n").dropFirst() == ["ping", "closed"])
        #expect(try await provider.send(hello(), to: token(2)).isAccepted)
        withExtendedLifetime(apns) {}
    }

    @Test func anIdleConnectionIsPingedAndKept() async throws {
        let apns = try await NodeAPNs()
        let provider = try await apns.provider { $0.pingInterval = .milliseconds(30) }
        _ = try await provider.send(hello(), to: token(1))
        try await eventually { try await apns.stats().pings >= 3 }
        #expect(try await provider.send(hello(), to: token(2)).isAccepted)
        #expect(try await apns.stats().connections == 1)
    }
}
