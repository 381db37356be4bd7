import FerryPropertyList
import FerryTestSupport
import Foundation
import Testing

@Suite struct PropertyListRoundTripTests {
    @Test(arguments: 0..<40) func listsSurviveEveryFormatAndCutting(seed: UInt64) async throws {
        var generator = SeededGenerator(seed: seed)
        let list: List = [
            .random(using: &generator), .random(using: &generator), .uid(UInt32(seed << 26)), "\r\n\u{85}",
        ]
        for format in [List.Format.xml, .binary] {
            let chunks = Pieces(cutting: try list.serialized(as: format), longest: 60, using: &generator)
            #expect(try await List(reading: chunks) == list)
        }
        #expect(
            try List(json: FerryJSONValue(parsing: list.json(options: .tagged).description), options: .tagged) == list)
    }

    @Test(arguments: [("FMT_XML", List.Format.binary), ("FMT_BINARY", .xml)])
    func plistlibReadsOneFormatAndWritesTheOther(theirs: String, ours: List.Format) async throws {
        var generator = SeededGenerator(seed: 1)
        let list = List.array((0..<300).map { _ in .random(using: &generator) })
        let script = """
            import plistlib as p, sys
            sys.stdout.buffer.write(p.dumps(p.loads(sys.stdin.buffer.read()), fmt=p.\(theirs), sort_keys=False))
            """
        let result = try await ChildProcess.run("python3", ["-c", script], input: list.serialized(as: ours))
        #expect(try List(parsing: result.checked().outputData) == list)
    }

    @Test func codableValuesPassThrough() throws {
        struct Settings: Codable, Equatable {
            var name = "Ferry"
            var sizes = [1.5]
            var saved = Date(timeIntervalSince1970: 86_400)
        }
        let list = try List(encoding: Settings())
        #expect(list["saved"]?.date == Settings().saved)
        #expect(try list.decode(Settings.self) == Settings())
        #expect(try List(encoding: 7).decode(Int.self) == 7)
    }

    @Test func theJSONRuleIsAsDocumented() throws {
        let date = Date(timeIntervalSince1970: 0.5)
        let list: List = ["when": .date(date), "bytes": .data(Data([1, 2])), "real": 2.0, "whole": 2, "ref": .uid(3)]
        let text = #"{"when":"1970-01-01T00:00:00.500Z","bytes":"AQI=","real":2.0,"whole":2,"ref":{"CF$UID":3}}"#
        #expect(try list.json().description == text)
        let back: List = ["when": "1970-01-01T00:00:00.500Z", "bytes": "AQI=", "real": 2.0, "whole": 2, "ref": .uid(3)]
        #expect(try List(json: FerryJSONValue(parsing: text)) == back)
        let tagged: List = [.date(date), ["$date": 1]]
        #expect(
            try tagged.json(options: .tagged).description
                == #"[{"$date":"1970-01-01T00:00:00.500Z"},{"$dict":{"$date":1}}]"#)

        let nulls = try FerryJSONValue(parsing: #"{"a":[1,null],"b":null,"c":null,"c":1}"#)
        #expect(failure { try List(json: nulls) }?.description == "A property list has no null (at /a/1)")
        #expect(try List(json: nulls, options: .dropNulls) == ["a": [1], "c": 1])
    }

    @Test func whatAFormatCannotHoldIsRefusedWithItsPath() throws {
        let bell: List = ["a": ["\u{7}"]]
        #expect(
            failure { try bell.serialized(as: .xml) }?.description
                == "XML cannot hold the character U+0007; a binary list can (at /a/0)")
        #expect(try List(parsing: bell.serialized(as: .binary)) == bell)
        #expect(failure { try List.array([.integer(.max)]).serialized(as: .binary) }?.path == "/0")
        #expect(failure { try List.array([.real(.nan)]).json() }?.path == "/0")
        #expect(
            failure { try List.date(Date(timeIntervalSince1970: .nan)).serialized(as: .xml) }?.code == .unrepresentable)
        for text in ["[18446744073709551616]", "[-9223372036854775809]", "[1e999]", #"[{"$date":1}]"#] {
            #expect(
                failure { try List(json: FerryJSONValue(parsing: text), options: .tagged) }?.path.hasPrefix("/0")
                    == true)
        }
    }
}
