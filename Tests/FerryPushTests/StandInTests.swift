import FerryPush
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

@Suite struct StandInTests {
    @Test func aDeviceGetsWhatWasSentAcrossAGoAway() async throws {
        let apns = try await FerryStandInAPNs()
        let (provider, phones) = (try apns.makeProvider(), (0..<2000).map { _ in apns.makeDevice() })
        var count = 0
        let summary = try await provider.send(hello(), to: phones.map(\.token)) { _, _ in
            count += 1
            if count == 100 { await apns.goAway() }
        }
        #expect(summary.accepted == 2000 && apns.connectionCount == 2 && phones.allSatisfy { $0.received.count == 1 })
        let delivery = try await phones[0].next()
        #expect(try FerryAlertPayload<FerryNoPushData>(decoding: delivery.payload).alert == "Hello")
        #expect(delivery.type == .alert && !delivery.headers.contains("authorization"))
        #expect(await failure { try await phones[0].next(timeout: .milliseconds(10)) }?.code == .totalTimedOut)
    }

    @Test func itRefusesWhatAppleRefuses() async throws {
        let apns = try await FerryStandInAPNs()
        let phone = apns.makeDevice()
        let cases: [(String, Int, @Sendable (inout FerryRequest) -> Void)] = [
            ("MissingProviderToken", 403, { $0.headers["authorization"] = nil }),
            ("InvalidProviderToken", 403, { $0.headers["authorization"] = "bearer a.b.c" }),
            ("MissingTopic", 400, { $0.headers["apns-topic"] = nil }),
            ("TopicDisallowed", 400, { $0.headers["apns-topic"] = "org.other" }),
            ("BadTopic", 400, { $0.headers["apns-push-type"] = "voip" }),
            ("InvalidPushType", 400, { $0.headers["apns-push-type"] = "shout" }),
            ("BadPriority", 400, { $0.headers["apns-push-type"] = "background" }),
            ("BadMessageId", 400, { $0.headers["apns-id"] = "7" }),
            ("BadExpirationDate", 400, { $0.headers["apns-expiration"] = "soon" }),
            ("BadCollapseId", 400, { $0.headers["apns-collapse-id"] = String(repeating: "a", count: 65) }),
            ("DuplicateHeaders", 400, { $0.headers.add("apns-priority", "5") }),
            ("PayloadEmpty", 400, { $0.body = nil }),
            ("PayloadTooLarge", 413, { $0.body = .data(Data(count: 4097)) }),
            ("MethodNotAllowed", 405, { $0.method = .put }),
            ("BadPath", 404, { $0.url = apns.url.appending(path: "3/devices/00") }),
            ("BadDeviceToken", 400, { $0.url = apns.url.appending(path: "3/device/00") }),
            ("MissingDeviceToken", 400, { $0.url = apns.url.appending(path: "3/device/") }),
        ]
        for (reason, status, change) in cases {
            var configuration = FerryPushProvider.Configuration()
            configuration.session.middleware = [Tampering(change: change)]
            let result = try await apns.makeProvider(configuration: configuration).send(hello(), to: phone.token)
            #expect(result.reason?.rawValue == reason && result.status?.code == status, "\(reason): \(result)")
        }
        #expect(phone.received.isEmpty && apns.acceptedCount == 0)
    }

    @Test func itVerifiesTheSignatureAndTheAgeOfTokens() async throws {
        let (apns, other) = (try await FerryStandInAPNs(), try await FerryStandInAPNs())
        var configuration = FerryPushProvider.Configuration.impatient
        configuration.session.tls.roots = apns.roots
        let (phone, provider) = (apns.makeDevice(), try apns.makeProvider())
        let impostor = try FerryPushProvider(
            bundleID: apns.bundleID, credential: .key(other.key), environment: .init(endpoint: apns.url),
            configuration: configuration)
        #expect(try await impostor.send(hello(), to: phone.token).reason == .invalidProviderToken)
        #expect(try await provider.send(hello(), to: phone.token).isAccepted)
        apns.advanceClock(by: .seconds(3700))
        #expect(try await provider.send(hello(), to: phone.token).reason == .expiredProviderToken)
    }

    @Test func aTokenRenewedTooSoonIsRefused() async throws {
        let apns = try await FerryStandInAPNs()
        let phone = apns.makeDevice()
        let lead = Mutex(0.0)
        var configuration = FerryPushProvider.Configuration()
        configuration.now = { Date() + lead.withLock { $0 } }
        let provider = try apns.makeProvider(configuration: configuration)
        #expect(try await provider.send(hello(), to: phone.token).isAccepted)
        lead.withLock { $0 = 45 * 60 }
        #expect(try await provider.send(hello(), to: phone.token).reason == .tooManyProviderTokenUpdates)
        lead.withLock { $0 = Date().timeIntervalSince1970 * 999 }
        #expect(try await provider.send(hello(), to: phone.token).reason == .invalidProviderToken)
    }

    @Test func aFanOutOutlastsATokenThatIsCalledExpired() async throws {
        let apns = try await FerryStandInAPNs()
        let phones = (0..<1500).map { _ in apns.makeDevice() }
        let provider = try apns.makeProvider()
        #expect(try await provider.send(hello(), to: apns.makeDevice().token).isAccepted)
        apns.refuseNext(status: 403, reason: .expiredProviderToken)
        let summary = try await provider.send(hello(), to: phones.map(\.token))
        #expect(summary.accepted == 1500 && phones.allSatisfy { $0.received.count == 1 }, "\(summary)")
    }

    @Test func nodesClientCanPushToIt() async throws {
        let (apns, folder) = (try await FerryStandInAPNs(), try TemporaryDirectory())
        let phones = try (0..<300).map { apns.makeDevice(token: try token($0)) }
        let sender = URL(filePath: #filePath).appending(path: "../../../Benchmarks/Peers/push.mjs").standardized
        let script = try String(contentsOf: sender, encoding: .utf8)
            .replacing("ABC123DEFG", with: apns.key.keyID).replacing("DEF123GHIJ", with: apns.key.teamID)
        let files = try [folder.write("roots.pem", apns.certificate), folder.write("key.p8", apns.keyFile)].map(\.path)
        let words = [try folder.write("push.mjs", script).path, apns.url.absoluteString] + files + ["300", "300"]
        #expect(try await ChildProcess.run("node", words).checked().output.contains(#""accepted":300"#))
        #expect(phones.allSatisfy { $0.received.count == 1 })
    }

    @Test func aChannelIsMadeBroadcastOnAndDeleted() async throws {
        let apns = try await FerryStandInAPNs()
        let (provider, listener, bystander) = (try apns.makeProvider(), apns.makeDevice(), apns.makeDevice())
        let channel = try await provider.createChannel(storesLatest: true)
        #expect(try await provider.channel(channel.id) == channel)
        #expect(try await provider.channelIDs() == [channel.id])
        listener.listen(onChannel: channel.id)
        let update = try FerryNotification(
            FerryLiveActivityPayload(.update, state: ["text": String(repeating: "a", count: 5000)]))
        #expect(try await provider.broadcast(update, onChannel: channel.id).isAccepted)
        #expect(try await listener.next().payload == update.payload)
        #expect(bystander.received.isEmpty)
        #expect(
            await failure { try await provider.broadcast(hello(), onChannel: channel.id) }?.code == .invalidNotification
        )
        try await provider.deleteChannel(channel.id)
        #expect(try await provider.broadcast(update, onChannel: channel.id).reason == .channelNotRegistered)
        #expect(
            await failure { try await provider.channel(channel.id) }?.cause as? FerryPushReason == .channelNotRegistered
        )
    }

    @Test func applesAddressesAreTheDocumentedOnes() {
        let addresses = [FerryPushEnvironment.production, .sandbox].flatMap { [$0.pushURL, $0.channelURL] }
        #expect(
            addresses.map(\.absoluteString) == [
                "https://api.push.apple.com", "https://api-manage-broadcast.push.apple.com:2196",
                "https://api.sandbox.push.apple.com", "https://api-manage-broadcast.sandbox.push.apple.com:2195",
            ])
    }
}

private struct Tampering: FerryMiddleware {
    let change: @Sendable (inout FerryRequest) -> Void

    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var request = request
        change(&request)
        return try await next.send(request)
    }
}
