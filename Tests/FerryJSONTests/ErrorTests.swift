import FerryJSON
import Foundation
import Testing

@Suite struct JSONErrorTests {
    @Test(arguments: [
        ("", "The text is empty (line 1, column 1)"),
        (
            "{\"a\":[1,\r\n  2,]}",
            "Expected a value but found ']'; JSON allows no comma after the last item (line 2, column 5, at /a/2)"
        ),
        ("[[1],{\"é船\" 1}]", "Expected ':' but found '1' (line 1, column 12, at /1/é船)"),
        ("{\"a\":[[]] \"b\"", "Expected ',' or '}' but found '\"' (line 1, column 11)"),
        (
            "{'a':1}",
            "Expected a key in double quotes but found a single quote; JSON's strings take double quotes (line 1, column 2)"
        ),
        ("// x", "Expected a value but found '/'; JSON has no comments (line 1, column 1)"),
        ("<html>", "Expected a value but found '<'; this looks like HTML or XML (line 1, column 1)"),
        ("[NaN]", "Expected a value but found 'N'; JSON has no NaN, None or Infinity (line 1, column 2, at /0)"),
        (
            "{}\n{}",
            "Expected the end of the document but found '{'; read several documents as JSON Lines (line 2, column 1)"
        ),
        ("[007]", "A number cannot have a leading zero (line 1, column 2, at /0)"),
        (#"["C:\dir"]"#, #"The escape sequence is not valid; write \\ for a backslash (line 1, column 5, at /0)"#),
        (#"{"a":"b"#, "The text ends inside a string; it may have been cut short (line 1, column 8, at /a)"),

        ("{\"\\u001b[2J\":\u{A0}", "Expected a value but found U+00A0 (line 1, column 14, at /<U+001B>[2J)"),
    ])
    func malformedTextIsExplained(text: String, expected: String) async {
        #expect(await failure { try FerryJSONValue(parsing: text) }?.description == expected)
    }

    private struct Item: Decodable {
        let state: Order.State
    }

    @Test(arguments: [
        ("[\n {\"other\":1}]", "The object has no key 'state' (line 2, column 2, at /0)"),
        (
            "[{\"state\":\"open\"},\n {\"state\":null}]",
            "Expected a string but found null (line 2, column 11, at /1/state)"
        ),
        (
            "[{\"state\":\"lost\"}]",
            "Cannot initialize State from invalid String value lost (line 1, column 11, at /0/state)"
        ),
        ("  {}", "Expected an array but found an object (line 1, column 3)"),
    ])
    func aMismatchGivesItsLineColumnAndPath(text: String, expected: String) async {
        let error = await failure { try decode([Item].self, text) }
        #expect(error?.description == expected)
        #expect(error?.cause is DecodingError)
    }

    @Test func aTypeCanCatchDecodingErrorsAndThrowItsOwn() async throws {
        struct Loose: Decodable {
            enum CodingKeys: CodingKey { case id }
            let id: Int

            init(from decoder: any Decoder) throws {
                let container = try decoder.container(keyedBy: CodingKeys.self)
                do {
                    id = try container.decode(Int.self, forKey: .id)
                } catch DecodingError.typeMismatch {
                    guard let id = Int(try container.decode(String.self, forKey: .id)) else {
                        throw DecodingError.dataCorruptedError(
                            forKey: .id, in: container, debugDescription: "No digits")
                    }
                    self.id = id
                }
            }
        }
        #expect(try decode([Loose].self, #"[{"id":1},{"id":"2"}]"#).map(\.id) == [1, 2])
        #expect(
            await failure { try decode([Loose].self, #"[{"id":"x"}]"#) }?.description
                == "No digits (line 1, column 8, at /0/id)")
    }

    @Test(arguments: [
        (#"hi \ud83d"#, "hi \u{FFFD}"), (#"\ude00\ud83dx"#, "\u{FFFD}\u{FFFD}x"), (#"\ud83d\u0041"#, "\u{FFFD}A"),
        (#"\ud83d\ud83d\ude00"#, "\u{FFFD}😀"), (#"\ud83d\n"#, "\u{FFFD}\n"),
    ])
    func halfASurrogatePairBecomesAReplacementCharacter(escaped: String, text: String) throws {
        let json = #"[{"\#(escaped)":"\#(escaped)"},{"t":"next"}]"#
        #expect(try decode([[String: String]].self, json) == [[text: text], ["t": "next"]])
    }

    @Test func nestingStopsAt512() async throws {
        func nested(_ depth: Int) -> String {
            String(repeating: "[", count: depth) + String(repeating: "]", count: depth)
        }
        let deepest = try FerryJSONValue(parsing: nested(512))
        #expect(deepest.description == nested(512))
        #expect(await failure { try FerryJSONValue(parsing: nested(100_000)) }?.column == 513)
        #expect(await failure { try encode([deepest]) }?.code == .limitExceeded)
    }
}
