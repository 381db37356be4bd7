import FerryBytes
import Foundation
import Testing

@Suite struct ByteTextTests {
    private let everyByte = Array(UInt8.min...UInt8.max)

    @Test func classesAgreeWithUnicodeWithinASCII() {
        for byte in everyByte {
            let character = byte < 0x80 ? Character(Unicode.Scalar(byte)) : "?"
            #expect(byte.isDigit == character.isNumber)
            #expect(byte.isLetter == character.isLetter)
            #expect(byte.isUppercase == character.isUppercase)
            #expect(byte.isLowercase == character.isLowercase)
            #expect(byte.isSpaceOrTab == [" ", "\t"].contains(character))
            #expect(byte.isBlank == [" ", "\t", "\r", "\n"].contains(character))
            #expect(byte.hexValue.map(Int.init) == character.hexDigitValue)
            #expect(byte.lowercased == (byte < 0x80 ? character.lowercased().utf8.first : byte))
        }
    }

    @Test func writesAndReadsHex() {
        let text = everyByte.map { String(format: "%02x", $0) }.joined()
        #expect(everyByte.hexDigits == text)
        #expect(Hex.decode(text.utf8) == everyByte)
        #expect(Hex.decode(text.uppercased().utf8) == everyByte)
        #expect(Hex.decode("".utf8) == [])
        for bad in ["a", "abc", "0g", "g0", "+1", "00 "] { #expect(Hex.decode(bad.utf8) == nil) }
    }

    @Test func padsWithoutTruncating() {
        #expect([0.padded(2), 7.padded(4), 12345.padded(4)] == ["00", "0007", "12345"])
        #expect(27.padded(4, radix: 16, uppercase: true) == "001B")
    }

    @Test func percentEncodingAgreesWithFoundation() {
        let text = String(decoding: 0..<0x80, as: UTF8.self) + "\u{E9}\u{20AC}\u{1F600}"
        let unreserved = CharacterSet(
            charactersIn: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~")
        let encoded = PercentEncoding.encode(text.utf8, allowing: PercentEncoding.unreserved)
        #expect(encoded == text.addingPercentEncoding(withAllowedCharacters: unreserved))
        #expect(PercentEncoding.decode(encoded.utf8) == Array(text.utf8))
    }

    @Test func percentEncodingCarriesBytesThatAreNotUTF8() {
        let encoded = PercentEncoding.encode(everyByte, allowing: .none)
        #expect(encoded == everyByte.map { String(format: "%%%02X", $0) }.joined())
        #expect(encoded == everyByte.map(PercentEncoding.escape).joined())
        #expect(PercentEncoding.decode(encoded.lowercased().utf8) == everyByte)
    }

    @Test func formsWriteSpacesAsPlus() {
        let allowed = ByteSet(alphanumericsAnd: "*")
        #expect(PercentEncoding.encode("a b+*~".utf8, allowing: allowed, spaceAsPlus: true) == "a+b%2B*%7E")
    }

    @Test(arguments: [("", ""), ("%", "%"), ("%4", "%4"), ("%4g", "%4g"), ("%%41", "%A"), ("%2541", "%41"), ("+", "+")])
    func decodingKeepsWhatIsNoEscape(text: String, expected: String) {
        #expect(PercentEncoding.decode(text.utf8) == Array(expected.utf8))
    }
}
