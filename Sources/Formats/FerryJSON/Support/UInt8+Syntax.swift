/// The bytes that the grammars name.
extension UInt8 {
    package static var tab: UInt8 { UInt8(ascii: "\t") }
    package static var lineFeed: UInt8 { UInt8(ascii: "\n") }
    package static var carriageReturn: UInt8 { UInt8(ascii: "\r") }
    static var space: UInt8 { UInt8(ascii: " ") }
    package static var quote: UInt8 { UInt8(ascii: "\"") }
    package static var plus: UInt8 { UInt8(ascii: "+") }
    static var comma: UInt8 { UInt8(ascii: ",") }
    package static var minus: UInt8 { UInt8(ascii: "-") }
    static var period: UInt8 { UInt8(ascii: ".") }
    static var slash: UInt8 { UInt8(ascii: "/") }
    package static var digitZero: UInt8 { UInt8(ascii: "0") }
    static var colon: UInt8 { UInt8(ascii: ":") }
    package static var openBracket: UInt8 { UInt8(ascii: "[") }
    package static var backslash: UInt8 { UInt8(ascii: "\\") }
    package static var closeBracket: UInt8 { UInt8(ascii: "]") }
    static var underscore: UInt8 { UInt8(ascii: "_") }
    static var openBrace: UInt8 { UInt8(ascii: "{") }
    static var closeBrace: UInt8 { UInt8(ascii: "}") }
    static var tilde: UInt8 { UInt8(ascii: "~") }

}
