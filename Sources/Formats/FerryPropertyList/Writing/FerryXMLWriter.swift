import FerryJSON
import FerryPlatform

/// Writes an XML property list.
struct XMLWriter {
    private static let prologue: String = """
        <?xml version="1.0" encoding="UTF-8"?>
        <!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
        <plist version="1.0">

        """

    /// Indentation stops here, so that the text stays in proportion to the list.
    private static let deepestIndent: Int = 32

    private var bytes: [UInt8] = Array(prologue.utf8)

    static func write(_ list: FerryPropertyListValue) throws -> [UInt8] {
        var writer = XMLWriter()
        try writer.write(list, depth: 0)
        writer.line("</plist>", depth: 0)
        return writer.bytes
    }

    private mutating func write(_ value: FerryPropertyListValue, depth: Int) throws {
        switch value {
        case .string(let text):
            line("<string>\(try Self.escaped(text))</string>", depth: depth)
        case .integer(let number):
            try FerryPropertyListValue.checkRange(of: number)
            line("<integer>\(number)</integer>", depth: depth)
        case .real(let number):
            line("<real>\(number.propertyListText)</real>", depth: depth)
        case .bool(let flag):
            line(flag ? "<true/>" : "<false/>", depth: depth)
        case .date(let date):
            // Apple's reader refuses a fraction of a second.
            let whole = Date(timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate.rounded(.down))
            line("<date>\(try whole.timestamp())</date>", depth: depth)
        case .data(let data):
            line("<data>", depth: depth)
            for start in stride(from: 0, to: data.count, by: 51) {
                line(data.dropFirst(start).prefix(51).base64EncodedString(), depth: depth)
            }
            line("</data>", depth: depth)
        case .uid(let uid):
            try write([FerryPropertyListValue.uidKey: .integer(Int128(uid))], depth: depth)
        case .array(let elements):
            try checkDepth(depth)
            guard !elements.isEmpty else { return line("<array/>", depth: depth) }
            line("<array>", depth: depth)
            for (index, element) in elements.enumerated() {
                try within(.index(index)) { try write(element, depth: depth + 1) }
            }
            line("</array>", depth: depth)
        case .dictionary(let members):
            try checkDepth(depth)
            guard !members.isEmpty else { return line("<dict/>", depth: depth) }
            line("<dict>", depth: depth)
            for (key, value) in members {
                try within(.key(key)) {
                    line("<key>\(try Self.escaped(key))</key>", depth: depth + 1)
                    try write(value, depth: depth + 1)
                }
            }
            line("</dict>", depth: depth)
        }
    }

    private mutating func line(_ text: String, depth: Int) {
        bytes += repeatElement(.tab, count: min(depth, Self.deepestIndent))
        bytes += text.utf8
        bytes.append(.lineFeed)
    }

    private static func escaped(_ text: String) throws -> String {
        var bytes: [UInt8] = []
        for scalar in text.unicodeScalars {
            switch scalar {
            case "<": bytes += "&lt;".utf8
            case ">": bytes += "&gt;".utf8
            case "&": bytes += "&amp;".utf8
            // A reader would turn a bare CR into LF, and a terminal would act on the others.
            case "\r", "\u{7F}"..."\u{9F}": bytes += "&#\(scalar.value);".utf8
            case "\t", "\n", " "..."\u{FFFD}", "\u{10000}"...: bytes.append(scalar)
            default:
                throw FerryPropertyListError(
                    .unrepresentable, "XML cannot hold the character \(Wording.name(of: scalar)); a binary list can")
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }
}

extension Double {
    /// The shortest text that reads back the same, with Apple's spellings for infinity and NaN.
    var propertyListText: String { isFinite ? description : isNaN ? "nan" : self < 0 ? "-infinity" : "+infinity" }
}

extension Date {
    func timestamp() throws -> String {
        guard let text = Timestamp.text(for: self) else {
            throw FerryPropertyListError(.unrepresentable, Timestamp.outOfRange)
        }
        return text
    }
}
