import FerryBytes
import Testing

@Suite struct CharsetTests {
    private func whole(_ bytes: [UInt8], _ label: String) throws -> (text: String, fault: Int?) {
        let decoder = try #require(LegacyDecoder(label: label))
        var output: [UInt8] = []
        let fault = bytes.withUnsafeBytes { decoder.convertWhole($0, into: &output) }
        return (String(decoding: output, as: UTF8.self), fault)
    }

    private func byteByByte(_ bytes: [UInt8], _ label: String) throws -> [UInt8] {
        var transcoder = try #require(Transcoder(label: label))
        var output: [UInt8] = []
        for byte in bytes { transcoder.convert([byte], isLast: false, into: &output) }
        transcoder.convert([], isLast: true, into: &output)
        return output
    }

    private static let samples: [(String, [UInt8], String)] = [
        ("latin1", [0x61, 0x80, 0x81, 0xE9], "a€\u{81}é"), ("ibm819", [0x61, 0x80], "a€"),
        ("shift_jis", [0x61, 0x87, 0x40], "a①"), ("windows-1258", [0x61, 0x61], "aa"), ("koi8-r", [], ""),
    ]

    @Test(arguments: samples) func wholeAndPiecemealAgree(label: String, bytes: [UInt8], text: String) throws {
        #expect(try whole(bytes, label) == (text, nil))
        #expect(try byteByByte(bytes, label) == Array(text.utf8))
    }

    @Test func aLongTextIsConvertedToItsEnd() throws {
        let result = try whole(Array(repeating: 0xC4, count: 50_000), "windows-1251")
        #expect(result.text == String(repeating: "Д", count: 50_000) && result.fault == nil)
    }

    @Test func aFaultHasItsOffset() throws {
        #expect(try whole([0x61, 0x98, 0x62], "windows-1251").fault == 1)
        #expect(try whole([0x61, 0x62, 0x87], "shift_jis").fault == 2)
        #expect(try byteByByte([0x61, 0x98, 0x62], "windows-1251") == [0x61, 0xFF, 0x62])
    }

    /// The C library reports this pair only after it has passed it.
    @Test func aFaultAtTheEndOfAPieceIsNotLost() throws {
        #expect(try byteByByte([0x61, 0xA2, 0xE8, 0x62], "euc-kr").contains(0xFF))
        #expect(try whole([0x61, 0xA2, 0xE8], "euc-kr").fault != nil)
    }

    @Test(arguments: ["", "utf-8//ignore", "koi8 r", "no-such"]) func oddLabelsAreUnknown(label: String) {
        #expect(LegacyDecoder(label: label) == nil)
    }
}
