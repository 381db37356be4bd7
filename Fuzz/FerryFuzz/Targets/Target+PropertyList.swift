import FerryJSON
import FoundationEssentials

@testable import FerryPropertyList

extension Target {
    static let propertyList: Target = Target(
        name: "plist", texts: [#"/* c */ { a = (1, "b\n\U00e9\101", <0fA1>); 'k' = {}; } // d"#, #""a" = "b"; c;"#],
        binaries: {
            let list: FerryPropertyListValue = [
                "list": [1, -70_000, 2.5, true, "a", "é"], "date": .date(fixedDate), "data": .data(Data([1, 2])),
                "uid": .uid(3), "wide": .integer(Int128(UInt64.max)),
            ]
            return [Array(try list.serialized(as: .binary)), Array(try list.serialized(as: .xml))]
        },
        words: """
            bplist00 <dict> </dict> <array> </array> <key>a</key> <string> </string> <real> </real> <false/> <![CDATA[ ]]>
            <!-- --> &amp; &#13; &#27; &#xFDD0; &#xD83D; CF$UID nan -inf 0x \\U encoding="UTF-16"
            """,
        check: { input in
            do { use(try DetectedDocument(parsing: Data(input), charset: nil)) } catch { use("\(error)") }
            let list = try FerryPropertyListValue(parsing: input)
            // Compared as bytes, since NaN differs from itself.
            let binary: Data = expectSuccess("what was read can be written") { try list.serialized(as: .binary) }
            expectEqual(rewritten(binary, as: .binary), binary, "a binary list that is written can be read")
            if let xml = try? list.serialized(as: .xml) {
                let again: Data = rewritten(xml, as: .xml)
                expectEqual(Array(again).text, Array(xml).text, "an XML list that is written can be read")
            }
            use(try FerryPropertyListValue(json: try list.json(options: .tagged), options: .tagged), try list.json())
        })

    private static func rewritten(_ data: Data, as format: FerryPropertyListValue.Format) -> Data {
        expectSuccess("what was written can be read") {
            try FerryPropertyListValue(parsing: data).serialized(as: format)
        }
    }
}
