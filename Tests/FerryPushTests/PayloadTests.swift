import FerryPush
import FerryTesting
import Foundation
import TestSupport
import Testing

@Suite struct PayloadTests {
    struct Link: Codable, Equatable { var room = 7 }

    private func check<Payload: FerryPushPayload & Equatable>(_ payload: Payload, is json: String) throws {
        #expect(String(decoding: try FerryNotification(payload).payload, as: UTF8.self) == json)
        #expect(try Payload(decoding: Data(json.utf8)) == payload)
    }

    @Test func eachTypeWritesApplesKeysAndReadsThemBack() throws {
        var alert = FerryAlertPayload(
            alert: FerryAlert(title: "Ann", body: "a/\"b\""), badge: 0, sound: .default, data: Link())
        (alert.isMutable, alert.threadID, alert.interruptionLevel) = (true, "t", .timeSensitive)
        try check(
            alert,
            is: #"{"aps":{"alert":{"body":"a/\"b\"","title":"Ann"},"badge":0,"interruption-level":"time-sensitive","#
                + #""mutable-content":1,"sound":"default","thread-id":"t"},"room":7}"#)
        try check(
            FerryAlertPayload(alert: nil, sound: FerryPushSound(name: "horn", criticalVolume: 0.5)),
            is: #"{"aps":{"sound":{"critical":1,"name":"horn","volume":0.5}}}"#)
        try check(FerryBackgroundPayload(data: Link()), is: #"{"aps":{"content-available":1},"room":7}"#)
        try check(FerryVoIPPayload(data: Link()), is: #"{"aps":{},"room":7}"#)
        let time = Date(timeIntervalSince1970: 1_700_000_000)
        var end = FerryLiveActivityPayload(.end, state: Link(), timestamp: time)
        end.dismissalDate = time + 60
        try check(
            end,
            is:
                #"{"aps":{"content-state":{"room":7},"dismissal-date":1700000060,"event":"end","timestamp":1700000000}}"#
        )
        try check(
            FerryLiveActivityPayload(
                starting: ["a": 1], type: "Game", state: Link(), alert: .init(title: "T", body: "B"), timestamp: time),
            is: #"{"aps":{"alert":{"body":"B","title":"T"},"attributes":{"a":1},"attributes-type":"Game","#
                + #""content-state":{"room":7},"event":"start","timestamp":1700000000}}"#)
    }

    @Test func aDictionaryOfCustomDataComesBackWithoutAPS() throws {
        try check(FerryVoIPPayload(data: ["caller": "Zoë"]), is: #"{"aps":{},"caller":"Zoë"}"#)
        try check(
            FerryBackgroundPayload(data: ["id": Int64.max]),
            is: #"{"aps":{"content-available":1},"id":9223372036854775807}"#)
        try check(
            FerryAlertPayload(alert: nil, badge: 1, data: ["at": ["aps": 2]]),
            is: #"{"aps":{"badge":1},"at":{"aps":2}}"#)
    }

    @Test func anotherSendersPayloadDecodesOrNamesItsFault() async throws {
        let json = Data(#"{"aps":{"alert":"Hi","new-key":[1]},"room":"x"}"#.utf8)
        #expect(try FerryAlertPayload<FerryNoPushData>(decoding: json).alert?.body == "Hi")
        #expect(await failure { try FerryAlertPayload<Link>(decoding: json) }?.message.contains("$.room") == true)
        #expect(await failure { try FerryBackgroundPayload<FerryNoPushData>(decoding: json) }?.code == .decodingFailed)
    }

    @Test func customDataMustBeAnObjectThatLeavesAPSAlone() async {
        #expect(await failure { try FerryBackgroundPayload(data: [1]).encoded() }?.code == .invalidNotification)
        #expect(await failure { try FerryBackgroundPayload(data: ["aps": 1]).encoded() }?.code == .invalidNotification)
    }

    @Test(arguments: ["", " ", "[]", "{", #"{"a":1,}"#, #"{"a":1 2}"#, "{}{}", "<html>", "{\0}\0"])
    func aRawPayloadMustBeAJSONObject(text: String) async {
        #expect(
            await failure { try FerryNotification(type: .alert, json: Data(text.utf8)) }?.code == .invalidNotification)
    }

    @Test func onlyWhiteSpaceBetweenTokensIsDropped() throws {
        let notification = try FerryNotification(
            type: .alert, json: Data("\u{FEFF}{ \"a b\\\" \\\\\" :\r\n\t[1.50, \" \"] }\n".utf8))
        #expect(notification.payload == Data(#"{"a b\" \\":[1.50," "]}"#.utf8))
    }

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

    @Test func tokensAreReadAsTheyArePasted() async throws {
        for text in ["0aff12", " <0AFF 12>\r\n", "0a\u{A0}ff\t12"] {
            #expect(try FerryDeviceToken(text).hex == "0aff12")
        }
        #expect(try FerryDeviceToken(bytes: Data([0x0A, 0xFF, 0x12])).hex == "0aff12")
        for text in ["", "<>", "abc", "0g", "../1", "<ab><cd>", "ａｂ", "{length = 32, bytes = 0x96 ... 4b}"] {
            #expect(await failure { try FerryDeviceToken(text) }?.code == .invalidDeviceToken, "\(text)")
        }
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
