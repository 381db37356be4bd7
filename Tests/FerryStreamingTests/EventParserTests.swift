import Ferry
import FerryTestSupport
import Foundation
import Testing

@Suite struct EventParserTests {
    static let streams: [(String, [FerryEvent])] = [
        ("data: a\ndata:b\ndata:  c\n\n", [.init(data: "a\nb\n c")]),
        ("data:a\r\ndata:b\rdata:c\n\r\ndata:d\r\r", [.init(data: "a\nb\nc"), .init(data: "d")]),
        ("data\n\ndata\ndata\n\ndata: unfinished\n", [.init(data: ""), .init(data: "\n")]),
        (": note\nevent: add\ndata: 1\n\ndata: 2\n\n", [.init(type: "add", data: "1"), .init(data: "2")]),
        ("event: forgotten\n\ndata: 1\n\n", [.init(data: "1")]),
        ("id: 7\n\ndata: a\n\nid\ndata: b\n\n", [.init(data: "a", id: "7"), .init(data: "b")]),
        ("id: 1\nid: 2\0\ndata: a\n\n", [.init(data: "a", id: "1")]),
        ("\u{FEFF}data: a\n\n\u{FEFF}data: b\n\n", [.init(data: "a")]),
        ("Data: a\ndata : b\n data: c\nother: d\n\n", []),
        ("data: \u{301}é🚢: \u{2028}\0\n\n", [.init(data: "\u{301}é🚢: \u{2028}\0")]),
        ("data:\u{301}\n\n", [.init(data: "\u{301}")]),
    ]

    @Test(arguments: streams) func givesTheSameEventsHoweverTheStreamIsCut(text: String, expected: [FerryEvent]) async {
        var generator = SeededGenerator(seed: 1)
        for chunks in cuttings(of: Array(text.utf8), using: &generator) {
            let result = await drain(FerryBody.stream(Pieces(chunks.map { Data($0) })).events)
            #expect(result.elements == expected && result.error == nil)
        }
    }

    @Test func repairsBytesThatAreNotUTF8() async {
        let body = FerryBody.data(Data("data: a".utf8) + [0xFF, 0x0A, 0x0A])
        #expect(await drain(body.events).elements == [FerryEvent(data: "a\u{FFFD}")])
    }

    @Test(arguments: [
        ("0250", 250), ("-1", nil), ("1s", nil), ("", nil), (String(repeating: "9", count: 30), 86_400_000),
    ])
    func takesOnlyDigitsAsTheReconnectionTime(value: String, milliseconds: Int?) throws {
        var parser = EventParser(maximumEventBytes: .max)
        parser.feed(Data("retry: \(value)\n".utf8))
        #expect(try parser.nextEvent() == nil)
        #expect(parser.retry == milliseconds.map { .milliseconds($0) })
    }

    @Test(arguments: [
        "data: 12345\n\n", "data: 12\ndata: 34\n\n", String(repeating: "data\n", count: 6),
        String(repeating: ":", count: 99),
    ])
    func refusesAnEventOverTheLimit(text: String) async {
        let result = await drain(FerryBody.text("data: 1234\n\n" + text).events(maximumEventBytes: 4))
        #expect(result.elements.map(\.data) == ["1234"])
        #expect(result.error?.ferryCode == .bodyTooLarge)
    }
}
