import FerryJSON

/// Reads the ten elements of an XML property list.
///
/// It is no general XML parser, and needs none: it has no DTDs, entities or namespaces. Like Apple's reader, it takes
/// the control characters that Apple's writer leaves in strings, which a conforming parser must refuse.
enum XMLReader {
    private struct Tag {
        let name: String
        let isEmpty: Bool
        let start: Int
    }

    /// OpenStep's data also starts with `<`, but goes on with hexadecimal digits, `*` or `[`.
    static func recognises(_ bytes: [UInt8]) -> Bool {
        let text: ArraySlice<UInt8> = bytes.drop(while: \.isBlank)
        guard text.first == UInt8(ascii: "<"),
            let other = text.dropFirst().first(where: { $0.hexadecimalValue == nil && !$0.isBlank })
        else { return false }
        return !">*[".utf8.contains(other)
    }

    static func declaredEncoding(in bytes: UnsafeRawBufferPointer) -> String? {
        let head: Slice<UnsafeRawBufferPointer> = bytes.drop(while: \.isBlank).prefix(200).prefix {
            $0 != UInt8(ascii: ">")
        }
        guard head.starts(with: "<?xml".utf8), head.endIndex < bytes.count else { return nil }
        let words: [Slice<UnsafeRawBufferPointer>] = head.split { $0.isBlank || "=\"'".utf8.contains($0) }
        return words.drop { !$0.elementsEqual("encoding".utf8) }.dropFirst().first.map {
            String(decoding: $0, as: UTF8.self)
        }
    }

    static func read(_ cursor: inout TextCursor) throws -> FerryPropertyListValue {
        try skipMarkup(&cursor)
        if cursor.skip("<!DOCTYPE") {
            try skipAttributes(&cursor)
            if cursor.isAt("[") { throw cursor.error("A property list cannot declare a DTD or entities of its own") }
            try cursor.expect(">")
        }
        let root: Tag = try openTag(&cursor)
        let isWrapped: Bool = root.name == "plist"
        if isWrapped, try root.isEmpty || closes(root, &cursor) {
            throw cursor.error("The <plist> holds no value", at: root.start)
        }
        let list: FerryPropertyListValue = try value(of: isWrapped ? openTag(&cursor) : root, &cursor, depth: 0)
        if isWrapped, try !closes(root, &cursor) { throw cursor.unexpected("</plist>") }
        try skipMarkup(&cursor)
        guard cursor.next == nil else { throw cursor.unexpected("the end of the document") }
        return list
    }

    private static func value(of tag: Tag, _ cursor: inout TextCursor, depth: Int) throws -> FerryPropertyListValue {
        func scalar(_ expected: String, _ parse: (ArraySlice<UInt8>) -> FerryPropertyListValue?) throws
            -> FerryPropertyListValue
        {
            guard let value = parse(try text(of: tag, &cursor)[...]) else {
                throw cursor.error("The <\(tag.name)> must hold \(expected)", at: tag.start)
            }
            return value
        }
        switch tag.name {
        case "array": return try array(tag, &cursor, depth: depth)
        case "dict": return try dictionary(tag, &cursor, depth: depth)
        case "string": return .string(String(decoding: try text(of: tag, &cursor), as: UTF8.self))
        case "integer": return try scalar("a whole number of up to 64 bits", ScalarText.integer)
        case "real": return try scalar("a number such as 1.5", ScalarText.real)
        case "date": return try scalar("a date such as 2026-03-01T12:00:00Z", ScalarText.date)
        case "data": return try scalar("Base64", ScalarText.base64)
        case "true", "false":
            return try scalar("nothing") { $0.allSatisfy(\.isBlank) ? .bool(tag.name == "true") : nil }
        default:
            throw cursor.error(
                "Expected a property list's value but found <\(Wording.printable(tag.name, limit: 40))>", at: tag.start)
        }
    }

    private static func array(_ tag: Tag, _ cursor: inout TextCursor, depth: Int) throws -> FerryPropertyListValue {
        try cursor.checkDepth(depth)
        var elements: [FerryPropertyListValue] = []
        while try !tag.isEmpty && !closes(tag, &cursor) {
            elements.append(
                try within(.index(elements.count)) { try value(of: openTag(&cursor), &cursor, depth: depth + 1) })
        }
        return .array(elements)
    }

    private static func dictionary(_ tag: Tag, _ cursor: inout TextCursor, depth: Int) throws -> FerryPropertyListValue
    {
        try cursor.checkDepth(depth)
        var members: FerryMembers<FerryPropertyListValue> = [:]
        while try !tag.isEmpty && !closes(tag, &cursor) {
            let keyTag: Tag = try openTag(&cursor)
            guard keyTag.name == "key" else {
                throw cursor.error("A value in a <dict> needs a <key> before it", at: keyTag.start)
            }
            let key: String = String(decoding: try text(of: keyTag, &cursor), as: UTF8.self)
            members[key] = try within(.key(key)) {
                if try closes(tag, &cursor) { throw cursor.error("The <key> has no value", at: keyTag.start) }
                return try value(of: openTag(&cursor), &cursor, depth: depth + 1)
            }
        }
        return FerryPropertyListValue(dictionaryOrUID: members)
    }

    /// The element's text, through to the end of its closing tag.
    private static func text(of tag: Tag, _ cursor: inout TextCursor) throws -> [UInt8] {
        var text: [UInt8] = []
        while !tag.isEmpty {
            text += cursor.take { $0 != UInt8(ascii: "<") && $0 != UInt8(ascii: "&") }
            if cursor.isAt("&") {
                text.append(try reference(&cursor))
            } else if cursor.skip("<![CDATA[") {
                text += try cursor.take(through: "]]>")
            } else if try !skipComment(&cursor) {
                guard try closes(tag, &cursor) else { throw cursor.unexpected("</\(tag.name)>") }
                break
            }
        }
        return text
    }

    private static func reference(_ cursor: inout TextCursor) throws -> Unicode.Scalar {
        let start: Int = cursor.index
        let name: String = String(
            decoding: cursor.take(limit: 16) { $0 != UInt8(ascii: ";") }.dropFirst(), as: UTF8.self)
        let number: UInt32? =
            name.hasPrefix("#x")
            ? UInt32(name.dropFirst(2), radix: 16) : name.hasPrefix("#") ? UInt32(name.dropFirst()) : nil
        guard cursor.next != nil else { throw cursor.unexpected("';'") }
        guard cursor.skip(";"), let scalar = entities[name] ?? number.flatMap(Unicode.Scalar.init) else {
            throw cursor.error("The '&' starts no known reference; write &amp; for an ampersand", at: start)
        }
        return scalar
    }

    private static let entities: [String: Unicode.Scalar] = [
        "lt": "<", "gt": ">", "amp": "&", "quot": "\"", "apos": "'",
    ]

    private static func openTag(_ cursor: inout TextCursor) throws -> Tag {
        try skipMarkup(&cursor)
        let start: Int = cursor.index
        guard cursor.skip("<") else { throw cursor.unexpected("an element") }
        let name: String = name(&cursor)
        guard !name.isEmpty else { throw cursor.unexpected("an element's name") }
        try skipAttributes(&cursor)
        let isEmpty: Bool = cursor.skip("/")
        try cursor.expect(">")
        return Tag(name: name, isEmpty: isEmpty, start: start)
    }

    /// Passes the tag's end if that comes next.
    private static func closes(_ tag: Tag, _ cursor: inout TextCursor) throws -> Bool {
        try skipMarkup(&cursor)
        let start: Int = cursor.index
        // Whatever kind of tag was cut short here, that is the fault to name.
        if !cursor.bytes[start...].contains(UInt8(ascii: ">")) { cursor.index = cursor.bytes.count }
        guard cursor.skip("</") else { return false }
        let name: String = name(&cursor)
        cursor.take(while: \.isBlank)
        try cursor.expect(">")
        guard name == tag.name else {
            throw cursor.error("Expected </\(tag.name)> but found </\(Wording.printable(name, limit: 40))>", at: start)
        }
        return true
    }

    private static let nameEnds: ByteSet = ByteSet(" \t\n/<>".utf8)
    private static let attributeStops: ByteSet = ByteSet("\"'/<>[".utf8)

    private static func name(_ cursor: inout TextCursor) -> String {
        String(decoding: cursor.take { !nameEnds.contains($0) }, as: UTF8.self)
    }

    private static func skipAttributes(_ cursor: inout TextCursor) throws {
        while true {
            cursor.take { !attributeStops.contains($0) }
            if cursor.skip("\"") {
                try cursor.take(through: "\"")
            } else if cursor.skip("'") {
                try cursor.take(through: "'")
            } else {
                return
            }
        }
    }

    private static func skipMarkup(_ cursor: inout TextCursor) throws {
        repeat { cursor.take(while: \.isBlank) } while try skipComment(&cursor)
    }

    /// Passes a comment or a processing instruction, if one comes next.
    private static func skipComment(_ cursor: inout TextCursor) throws -> Bool {
        guard let end: StaticString = cursor.skip("<!--") ? "-->" : cursor.skip("<?") ? "?>" : nil else { return false }
        try cursor.take(through: end)
        return true
    }
}
