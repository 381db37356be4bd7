import FerryPush
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// What the provider refuses before it connects.
@Suite struct RefusalTests {
    @Test(arguments: [(FerryPushType.alert, 4096), (.voip, 5120), (.liveActivity, 4096)])
    func sizeIsCheckedInBytesBeforeSending(type: FerryPushType, limit: Int) async throws {
        let apns = try await FerryStandInAPNs()
        let (provider, phone) = (try apns.makeProvider(), apns.makeDevice())
        func send(_ size: Int) async throws -> FerryPushResult {
            let json = #"{"a":"é"# + String(repeating: "x", count: size - 10) + #""}"#
            return try await provider.send(FerryNotification(type: type, json: Data(json.utf8)), to: phone.token)
        }
        #expect(await failure { try await send(limit + 1) }?.code == .payloadTooLarge)
        #expect(apns.connectionCount == 0)
        #expect(try await send(limit).isAccepted)
    }

    @Test func settingsThatAPNsWouldRefuseAreNamedFirst() async throws {
        let apns = try await FerryStandInAPNs()
        let changes: [(inout FerryNotification) -> Void] = [
            { $0.priority = .immediate }, { $0.collapseID = String(repeating: "é", count: 33) },
            { $0.collapseID = "a\r\nb" },
            { $0.topic = "a b" }, { $0.expiration = Date(timeIntervalSince1970: .nan) },
        ]
        for change in changes {
            var notification = try FerryNotification(FerryBackgroundPayload())
            change(&notification)
            #expect(
                await failure { try await apns.makeProvider().send(notification, to: token(1)) }?.code
                    == .invalidNotification)
        }
        #expect(apns.connectionCount == 0)
    }

    @Test func aKeyIsReadHoweverItWasSavedAndAWrongOneIsNamed() async throws {
        let pki = try await TestPKI.shared
        let pem = try String(contentsOf: pki.key(.good), encoding: .utf8)
        func read(_ data: Data?) async -> String? {
            await failure { try FerryPushKey(p8: data ?? Data(), keyID: "A", teamID: "B") }?.message
        }
        for text in [
            pem.replacing("\n", with: "\r\n"), pem.replacing("\n", with: "\\n"), pem.replacing("\n", with: " "),
        ] {
            #expect(await read(Data(text.utf8)) == nil)
        }
        #expect(await read(pem.data(using: .utf16)) == nil)
        let other = try await ChildProcess.run(
            "openssl", ["genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-384"])
        let wrong = [
            "P-256": other.outputData, "empty": Data(), "cut short": Data(pem.utf8.prefix(90)),
            "certificate": try Data(contentsOf: pki.ca), "encrypted": try Data(contentsOf: pki.encryptedClientKey),
        ]
        for (words, data) in wrong { #expect(await read(data)?.contains(words) == true, "\(words)") }
    }
}
