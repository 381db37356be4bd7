import FerryJSON
internal import FerryXML

/// Makes a property list from the events of its XML.
struct XMLListReader {
    private struct Tag {
        let name: String
        let end: Int
    }

    private let cursor: TextCursor
    private let repairs: Bool
    private var events: EventCursor

    /// OpenStep's data also starts with `<`, but continues with hexadecimal digits, `*` or `[`.
    static func recognises(_ bytes: [UInt8]) -> Bool {
        let text: ArraySlice<UInt8> = bytes.drop(while: \.isBlank)
        guard text.first == UInt8(ascii: "<"),
            let other = text.dropFirst().first(where: { $0.hexValue == nil && !$0.isBlank })
        else { return false }
        return !">*[".utf8.contains(other)
    }

    static func encoding(of bytes: UnsafeRawBufferPointer, charset: String?) -> String? {
        EventCursor.encoding(of: bytes, charset: charset)
    }

    static func read(_ cursor: TextCursor) throws -> FerryPropertyListValue {
        // Try without repairs first, because few lists need them and they are slower.
        for repairs in [false, true] {
            var reader = XMLListReader(cursor, repairs: repairs, findsPlaces: false)
            if let list = try? reader.document() { return list }
        }
        // Events carry no positions, so only a faulty list pays for the slower reading that finds them.
        var reader = XMLListReader(cursor, repairs: true, findsPlaces: true)
        return try reader.document()
    }

    private init(_ cursor: TextCursor, repairs: Bool, findsPlaces: Bool) {
        var options = FerryXMLReadingOptions(charset: "UTF-8")
        options.allowsInternalSubset = false
        options.escapesForbiddenCharacters = repairs
        self.repairs = repairs
        // The whole list is in memory already, and one <data> may be most of it.
        options.maximumTokenBytes = .max
        self.cursor = cursor
        events = EventCursor(cursor.bytes, options: options, goesTagByTag: findsPlaces)
    }

    private mutating func document() throws -> FerryPropertyListValue {
        guard let root = try nextChild() else { throw cursor.error("The document holds no element") }
        guard let tag = root.name == "plist" ? try nextChild() : root else {
            throw fault("The <plist> holds no value", at: root)
        }
        let list: FerryPropertyListValue = try value(of: tag, depth: 0)
        if root.name == "plist", let extra = try nextChild() {
            throw fault("The <plist> holds more than one value", at: extra)
        }
        // What follows the root must be well-formed too.
        while try nextEvent() != nil {}
        return list
    }

    private mutating func value(of tag: Tag, depth: Int) throws -> FerryPropertyListValue {
        switch tag.name {
        case "array", "dict":
            guard depth < PathStep.maximumDepth else { throw fault(PathStep.tooDeep, code: .limitExceeded, at: tag) }
            return tag.name == "array" ? try array(depth: depth) : try dictionary(depth: depth)
        default: return try scalar(tag)
        }
    }

    private mutating func array(depth: Int) throws -> FerryPropertyListValue {
        var elements: [FerryPropertyListValue] = []
        while let tag = try nextChild() {
            elements.append(try within(.index(elements.count)) { try value(of: tag, depth: depth + 1) })
        }
        return .array(elements)
    }

    private mutating func dictionary(depth: Int) throws -> FerryPropertyListValue {
        var members: FerryMembers<FerryPropertyListValue> = [:]
        while let keyTag = try nextChild() {
            guard keyTag.name == "key" else { throw fault("A value in a <dict> needs a <key> before it", at: keyTag) }
            let key: String = try text(of: keyTag)
            members[key] = try within(.key(key)) {
                guard let tag = try nextChild() else { throw fault("The <key> has no value", at: keyTag) }
                return try value(of: tag, depth: depth + 1)
            }
        }
        return FerryPropertyListValue(dictionaryOrUID: members)
    }

    private mutating func scalar(_ tag: Tag) throws -> FerryPropertyListValue {
        func read(_ expected: String, _ parse: (ArraySlice<UInt8>) -> FerryPropertyListValue?) throws
            -> FerryPropertyListValue
        {
            guard let value = parse(ArraySlice(try text(of: tag).utf8)) else {
                throw fault("The <\(tag.name)> must hold \(expected)", at: tag)
            }
            return value
        }
        switch tag.name {
        case "string": return .string(try text(of: tag))
        case "integer": return try read("a whole number of up to 64 bits", ScalarText.integer)
        case "real": return try read("a number such as 1.5", ScalarText.real)
        case "date": return try read("a date such as 2026-03-01T12:00:00Z", ScalarText.date)
        case "data": return try read("Base64", ScalarText.base64)
        case "true", "false":
            return try read("nothing") { $0.allSatisfy(\.isBlank) ? .bool(tag.name == "true") : nil }
        default:
            throw fault(
                "Expected a property list's value but found <\(Wording.printable(tag.name, limit: 40))>", at: tag)
        }
    }

    /// The text of the element that has just started, through to its end.
    private mutating func text(of tag: Tag) throws -> String {
        var text: String = ""
        while let event = try nextEvent() {
            switch event {
            case .text(let part), .cdata(let part): text += part
            case .startElement:
                throw fault("The <\(tag.name)> can hold only text", at: Tag(name: "", end: events.offset))
            case .endElement: return repairs ? EventCursor.restoringForbiddenCharacters(in: text) : text
            case .comment, .processingInstruction: break
            }
        }
        return text
    }

    /// The next element in the open one, or nil at that one's end.
    private mutating func nextChild() throws -> Tag? {
        var textStart: Int = events.offset
        while let event = try nextEvent() {
            switch event {
            case .startElement(let tag): return Tag(name: tag.name.description, end: events.offset)
            case .endElement: return nil
            case .comment, .processingInstruction: textStart = events.offset
            case .text(let text), .cdata(let text):
                guard !text.utf8.allSatisfy(\.isBlank) else { continue }
                let start: Int = cursor.bytes[textStart...].drop(while: \.isBlank).startIndex
                throw cursor.error("Expected an element but found text", at: start)
            }
        }
        return nil
    }

    private mutating func nextEvent() throws -> FerryXMLEvent? {
        do {
            return try events.next()
        } catch {
            // The text is valid UTF-8 by now, so this cannot be an encoding error.
            let code: FerryPropertyListError.Code =
                error.code == .truncated ? .truncated : error.code == .limitExceeded ? .limitExceeded : .malformed
            throw FerryPropertyListError(code, error.message, at: TextPosition(line: error.line, column: error.column))
        }
    }

    private func fault(_ message: String, code: FerryPropertyListError.Code = .malformed, at tag: Tag)
        -> FerryPropertyListError
    {
        cursor.error(message, code: code, at: cursor.bytes[..<tag.end].lastIndex(of: UInt8(ascii: "<")))
    }
}
