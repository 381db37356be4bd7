import FerryJSON
import FerryPlatform

/// Reads OpenStep lists, such as Xcode's projects and `.strings` files, and GNUstep's typed values.
enum OpenStepReader {
    static func read(_ cursor: inout TextCursor) throws -> FerryPropertyListValue {
        try skipComments(&cursor)
        let start: Int = cursor.index
        if cursor.next != nil {
            let list: FerryPropertyListValue = try value(&cursor, depth: 0)
            try skipComments(&cursor)
            if cursor.next == nil { return list }
            guard list.string != nil, cursor.isAt("=") || cursor.isAt(";") else {
                throw cursor.unexpected("the end of the document")
            }
        }
        // A `.strings` file is a dictionary without its braces.
        cursor.index = start
        return try dictionary(&cursor, depth: 0, hasBraces: false)
    }

    private static func value(_ cursor: inout TextCursor, depth: Int) throws -> FerryPropertyListValue {
        try skipComments(&cursor)
        if cursor.skip("{") { return try dictionary(&cursor, depth: depth, hasBraces: true) }
        if cursor.skip("(") { return try array(&cursor, depth: depth) }
        if cursor.isAt("<") { return try bracketed(&cursor) }
        return .string(try string(&cursor, expecting: "a value"))
    }

    private static func array(_ cursor: inout TextCursor, depth: Int) throws -> FerryPropertyListValue {
        try cursor.checkDepth(depth)
        var elements: [FerryPropertyListValue] = []
        while true {
            try skipComments(&cursor)
            if cursor.skip(")") { return .array(elements) }
            elements.append(try within(.index(elements.count)) { try value(&cursor, depth: depth + 1) })
            try skipComments(&cursor)
            guard cursor.skip(",") || cursor.isAt(")") else { throw cursor.unexpected("',' or ')'") }
        }
    }

    private static func dictionary(_ cursor: inout TextCursor, depth: Int, hasBraces: Bool) throws
        -> FerryPropertyListValue
    {
        try cursor.checkDepth(depth)
        var members: FerryMembers<FerryPropertyListValue> = [:]
        while true {
            try skipComments(&cursor)
            if hasBraces ? cursor.skip("}") : cursor.next == nil { return .dictionary(members) }
            let key: String = try string(&cursor, expecting: hasBraces ? "a key or '}'" : "a key")
            members[key] = try within(.key(key)) {
                try skipComments(&cursor)
                // A key alone is its own value.
                if cursor.skip(";") { return .string(key) }
                try cursor.expect("=")
                let value: FerryPropertyListValue = try value(&cursor, depth: depth + 1)
                try skipComments(&cursor)
                try cursor.expect(";")
                return value
            }
        }
    }

    private static func bracketed(_ cursor: inout TextCursor) throws -> FerryPropertyListValue {
        let start: Int = cursor.index
        cursor.index += 1
        let text: ArraySlice<UInt8> = try cursor.take(through: ">")
        guard let value = text.first == UInt8(ascii: "*") ? typed(text.dropFirst()) : data(text) else {
            throw cursor.error(
                "The angle brackets hold neither pairs of hexadecimal digits nor a GNUstep value", at: start)
        }
        return value
    }

    private static func typed(_ text: ArraySlice<UInt8>) -> FerryPropertyListValue? {
        let rest: ArraySlice<UInt8> = text.dropFirst().filter { $0 != .quote }[...]
        switch text.first.map(Unicode.Scalar.init) {
        case "I": return ScalarText.integer(rest)
        case "R": return ScalarText.real(rest)
        case "D": return ScalarText.date(rest)
        case "B": return rest.elementsEqual("Y".utf8) ? true : rest.elementsEqual("N".utf8) ? false : nil
        default: return nil
        }
    }

    private static func data(_ text: ArraySlice<UInt8>) -> FerryPropertyListValue? {
        if text.first == .openBracket, text.last == .closeBracket {
            return ScalarText.base64(text.dropFirst().dropLast())
        }
        return Hex.decode(text.filter { !$0.isBlank }).map { .data(Data($0)) }
    }

    /// Apple's unquoted characters, and those that other writers leave unquoted too.
    private static let bare = ByteSet(
        Array("_$/:.-+abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789".utf8) + Array(0x80...0xFF))

    private static func string(_ cursor: inout TextCursor, expecting expected: String) throws -> String {
        guard let quote = cursor.next, quote == .quote || quote == UInt8(ascii: "'") else {
            let word: ArraySlice<UInt8> = cursor.take(while: bare.contains)
            guard !word.isEmpty else { throw cursor.unexpected(expected) }
            return String(decoding: word, as: UTF8.self)
        }
        cursor.index += 1
        var text: [UInt8] = []
        while true {
            text += cursor.take { $0 != quote && $0 != .backslash }
            guard let byte = cursor.next else { throw cursor.unexpected("a closing quote") }
            if byte == quote { break }
            try unescape(&cursor, into: &text)
        }
        cursor.index += 1
        return String(decoding: text, as: UTF8.self)
    }

    private static func unescape(_ cursor: inout TextCursor, into text: inout [UInt8]) throws {
        if let unit = codeUnit(&cursor) {
            if let scalar = Unicode.Scalar(unit) { return text.append(scalar) }
            let end: Int = cursor.index
            let pair: Unicode.Scalar? = codeUnit(&cursor).flatMap { Unicode.Scalar(high: unit, low: $0) }
            if pair == nil { cursor.index = end }
            return text.append(pair ?? "\u{FFFD}")
        }
        cursor.index += 1
        let octal: ArraySlice<UInt8> = cursor.take(limit: 3) { $0 & 0xF8 == .digitZero }
        if !octal.isEmpty {
            let code: UInt8 = octal.reduce(0) { $0 << 3 | $1 & 7 }
            return text.append(code < 0x80 ? Unicode.Scalar(code) : nextStepCharacters[Int(code - 0x80)])
        }
        guard let letter = cursor.next else { throw cursor.unexpected("an escaped character") }
        cursor.index += 1
        // These letters stand for the codes from 7 on, in order. Any other character stands for itself.
        text.append(Array("abtnvfr".utf8).firstIndex(of: letter).map { UInt8(7 + $0) } ?? letter)
    }

    /// Consumes `\U` and up to four hexadecimal digits, if they come next.
    private static func codeUnit(_ cursor: inout TextCursor) -> UInt32? {
        guard cursor.bytes.dropFirst(cursor.index + 2).first?.hexValue != nil,
            cursor.skip("\\U") || cursor.skip("\\u")
        else { return nil }
        return cursor.take(limit: 4) { $0.hexValue != nil }.reduce(0) { $0 << 4 | UInt32($1.hexValue ?? 0) }
    }

    /// The upper half of the NeXTSTEP encoding, which octal escapes use. Its last two codes are unassigned.
    private static let nextStepCharacters: [Unicode.Scalar] =
        Array("\u{A0}ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖÙÚÛÜÝÞµ×÷©¡¢£⁄¥ƒ§¤’“«‹›ﬁﬂ®–†‡·¦¶•‚„”»…‰¬¿".unicodeScalars)
        + "¹ˋ´ˆ˜¯˘˙¨²˚¸³˝˛ˇ—±¼½¾àáâãäåçèéêëìÆíªîïðñŁØŒºòóôõöæùúûıüýłøœßþÿ\u{FFFD}\u{FFFD}".unicodeScalars

    private static func skipComments(_ cursor: inout TextCursor) throws {
        while true {
            cursor.take { $0.isBlank || $0 == 0x0B || $0 == 0x0C }
            if cursor.skip("//") {
                cursor.take { $0 != .lineFeed }
            } else if cursor.skip("/*") {
                try cursor.take(through: "*/")
            } else {
                return
            }
        }
    }
}
