import FerryPushPayloads
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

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

    @Test func tokensAreReadAsTheyArePasted() async throws {
        for text in ["0aff12", " <0AFF 12>\r\n", "0a\u{A0}ff\t12"] {
            #expect(try FerryDeviceToken(text).hex == "0aff12")
        }
        #expect(try FerryDeviceToken(bytes: Data([0x0A, 0xFF, 0x12])).hex == "0aff12")
        for text in ["", "<>", "abc", "0g", "../1", "<ab><cd>", "ａｂ", "{length = 32, bytes = 0x96 ... 4b}"] {
            #expect(await failure { try FerryDeviceToken(text) }?.code == .invalidDeviceToken, "\(text)")
        }
    }

}
