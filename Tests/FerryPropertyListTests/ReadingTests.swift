import FerryPropertyList
import FerryTestSupport
import Foundation
import Testing

@Suite struct PropertyListReadingTests {
    @Test func xmlIsReadAsPeopleWriteIt() throws {
        let text = """
            \r\n<?xml version='1.0'?><!-- note --><plist version="1.0"><array><string>a<![CDATA[<&]]>&#x41;<!-- -->&lt;\r\n</string>
            <string/><integer> 0x1F </integer><real>-infinity</real><date>1970-01-02Z</date><true></true><dict/><data/></array></plist >
            """
        let day = Date(timeIntervalSince1970: 86_400)
        #expect(try parse(text) == ["a<&A<\n", "", 31, .real(-.infinity), .date(day), true, [:], .data(Data())])
        #expect(try parse("<dict><key>a</key><true/><key>a</key><false/></dict>") == ["a": false])
    }

    @Test func openStepIsReadAsPeopleWriteIt() throws {
        #expect(
            try parse("/* Greeting */\r\n\"hello\" = \"Hej \\Ud83d\\Udea2\\t\";\r\nbye;") == [
                "hello": "Hej 🚢\t", "bye": "bye",
            ])
        #expect(try parse("// nothing yet") == [:])
        #expect(try parse("(a/b.c, <da 0a>, (),)") == ["a/b.c", .data(Data([0xDA, 0x0A])), []])
        #expect(try parse("<dada>") == .data(Data([0xDA, 0xDA])))
    }

    @Test func theCharsetOverrulesTheDeclarationAndAMarkOverrulesBoth() throws {
        let (head, tail) = (
            Array("\n<?xml version=\"1.0\" encoding = \"windows-1251\"?><string>".utf8), Array("</string>".utf8)
        )
        #expect(try List(parsing: head + [0xC4] + tail) == "Д")
        #expect(try List(parsing: head + [0xC4] + tail, charset: "latin1") == "Ä")
        #expect(try List(parsing: [0xEF, 0xBB, 0xBF] + head + Array("é".utf8) + tail, charset: "latin1") == "é")
        #expect(failure { try List(parsing: head + [0xC4] + tail, charset: "utf-8") }?.code == .invalidEncoding)
    }

    @Test(arguments: [
        (" ", "The input is empty"),
        (
            "<plist><dict>\n<key>a</key><array><integer>1.5</integer>",
            "The <integer> must hold a whole number of up to 64 bits (line 2, column 20, at /a/0)"
        ),
        ("<plist><dict><key>a</key></dict></plist>", "The <key> has no value (line 1, column 14, at /a)"),
        ("<array></dict>", "Opening and ending tag mismatch: array line 1 and dict (line 1, column 15)"),
        (
            "<string>R&D</string>  and more",
            "This & does not start a valid reference; write it as &amp; (line 1, column 12)"
        ),
        ("<html></html>", "Expected a property list's value but found <html> (line 1, column 1)"),
        (
            "<!DOCTYPE plist [<!ENTITY a 'b'>]><plist/>",
            "This kind of document cannot declare a DTD or entities of its own (line 1, column 17)"
        ),
        ("<array>\r\n<!-- é --> oops<true/></array>", "Expected an element but found text (line 2, column 12)"),
        ("<string>é<b a='>'/></string>", "The <string> can hold only text (line 1, column 10)"),
        ("\n<plist><true/> <true/></plist>", "The <plist> holds more than one value (line 2, column 16)"),
        ("<plist/>", "The <plist> holds no value (line 1, column 1)"),
        ("<true/><true/>", "There is more content after the root element (line 1, column 8)"),
        ("<array><string>\u{1B}</string>\n\u{1B}</array>", "Expected an element but found text (line 2, column 1)"),
        ("{ a = (1 2); }", "Expected ',' or ')' but found '2' (line 1, column 10, at /a)"),
        ("{ a = b }", "Expected ';' but found '}' (line 1, column 9, at /a)"),
        ("bplist15", "The binary format 'bplist15' is not supported, only bplist00 (byte 0)"),
    ])
    func faultsAreExplained(text: String, expected: String) {
        #expect(failure { try parse(text) }?.description == expected)
    }

    @Test func aFaultFarIntoAListHasItsPlace() {
        let rows = String(repeating: "<string>é &gt; ></string>\n", count: 1000)
        let error = failure { try parse("<array>\n\(rows)  <real\n>x</real>\n\(rows)</array>") }
        #expect(error?.description == "The <real> must hold a number such as 1.5 (line 1002, column 3, at /1000)")
    }

    @Test(arguments: [
        ("a\u{1B}[0m\0", "a\u{1B}[0m\0"), ("&#27;&#x1;&amp;#27;", "\u{1B}\u{1}&#27;"),
        ("<![CDATA[\u{B}&#27;]]>", "\u{B}&#27;"),
        ("\u{FFFF}&#xFFFE;", "\u{FFFF}\u{FFFE}"), ("&#xD83D;&#xDE00;&#xD83D;", "😀\u{FFFD}"),
        ("a<!-- --all --->]]>", "a]]>"),
    ])
    func whatApplesToolsAcceptIsRead(xml: String, text: String) throws {
        #expect(try parse("<dict><key>\(xml)</key><string>\(xml)</string></dict>\n\0") == [text: .string(text)])
    }

    @Test func noncharactersSurviveBesideAControlCharacter() throws {
        let text = String(decoding: [0xFDD0, 0xF001B, 0x1B] as [UInt32], as: UTF32.self)
        #expect(
            try parse("<string>\(text)&#xFDD0;</string>").string?.unicodeScalars.map(\.value) == [
                0xFDD0, 0xF001B, 0x1B, 0xFDD0,
            ])
    }

    @Test func halfASurrogatePairBecomesAReplacementCharacter() throws {
        #expect(try parse(#""\Ud83d\U0041\Ude00""#) == "\u{FFFD}A\u{FFFD}")
        #expect(try List(parsing: binaryList([[0x62, 0, 0x61, 0xD8, 0x3D]])) == "a\u{FFFD}")
    }

    @Test func invalidBytesAreReplacedOnRequest() throws {
        #expect(
            try List(parsing: "<string>".utf8 + [0xE9] + "</string>".utf8, replacingInvalidBytes: true) == "\u{FFFD}")
    }

    private static let sample: List = [
        "a": [1, 2.5, "é&", .data(Data([1])), .date(Date(timeIntervalSince1970: 0))], "b": [:],
    ]

    private func texts() throws -> [[UInt8]] {
        let openStep = Array(#"{ a = (1, "x\U00e9\101", <01>, <*I5>); /* c */ b = {}; }"#.utf8)
        return try [Self.sample.serialized(as: .xml).dropLast(), Self.sample.serialized(as: .binary)].map(Array.init)
            + [openStep]
    }

    @Test func noPrefixPassesForAWholeList() throws {
        for bytes in try texts() {
            // Fewer bytes of a binary list's header make a word, which is an OpenStep string.
            for length in 6..<bytes.count {
                #expect(failure { try List(parsing: bytes[..<length]) }?.code == .truncated, "\(length)")
            }
        }
    }

    @Test func damagedListsAreRefusedOrStillSound() throws {
        var generator = SeededGenerator(seed: 1)
        var refusals = 0
        for clean in try texts() {
            for _ in 0..<700 {
                var bytes = clean
                bytes[Int.random(in: bytes.indices, using: &generator)] = UInt8.random(in: 0...255, using: &generator)
                do {
                    let written = try List(parsing: bytes).serialized(as: .binary)
                    #expect(try List(parsing: written).serialized(as: .binary) == written)
                } catch is FerryPropertyListError {
                    refusals += 1
                }
            }
        }
        #expect(refusals > 1000)
    }

    @Test func binaryListsAreNotTrusted() throws {
        #expect(
            failure { try List(parsing: binaryList([[0xA1, 1], [0xA1, 0]])) }?.message == "A container holds itself")
        #expect(
            failure { try List(parsing: binaryList([[0xA1, 9]])) }?.message == "An object reference is out of range")
        #expect(
            failure { try List(parsing: binaryList([[0xAF, 0x13] + Array(repeating: 0xFF, count: 8)])) }?.code
                == .malformed)
        let doubling = (1...60).map { [0xA2, UInt8($0), UInt8($0)] } + [[0x09]]
        #expect(failure { try List(parsing: binaryList(doubling)) }?.code == .limitExceeded)
        #expect(
            try List(parsing: binaryList([[0xA2, 1, 1], [0xC1, 2], [0x22, 0x3F, 0xC0, 0, 0]])) == [[1.5], [1.5]])
    }

    @Test(arguments: [Int128(UInt64.max) + 1, Int128(Int64.min) - 1, .max, .min])
    func anIntegerThatCouldNotBeWrittenIsNotRead(integer: Int128) {
        let object: [UInt8] = [0x14] + withUnsafeBytes(of: integer.bigEndian) { Array($0) }
        #expect(failure { try List(parsing: binaryList([object])) }?.code == .malformed)
        #expect(failure { try parse("<integer>\(integer)</integer>") }?.code == .malformed)
    }

    @Test func nestingAndSizeAreLimited() async throws {
        let deepest = try parse(String(repeating: "(", count: 512) + String(repeating: ")", count: 512))
        for format in [List.Format.xml, .binary] {
            #expect(try List(parsing: deepest.serialized(as: format)) == deepest)
            #expect(failure { try List.array([deepest]).serialized(as: format) }?.code == .limitExceeded)
        }
        for opening in ["(", "{a=", "<array>"] {
            #expect(failure { try parse(String(repeating: opening, count: 600)) }?.code == .limitExceeded)
        }
        let error = await #expect(throws: FerryPropertyListError.self) {
            try await List(reading: Pieces("(a, b)".utf8), maximumBytes: 5)
        }
        #expect(error?.code == .limitExceeded)
    }
}
