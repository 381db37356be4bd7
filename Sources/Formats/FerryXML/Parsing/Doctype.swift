internal import CFerryLibXML2

/// What a document's internal DTD subset declares.
///
/// libxml2 is never shown an external entity, so it has nothing to load whatever its options are.
final class Doctype {
    /// Only a holder for the entities.
    private let document: xmlDocPtr? = xmlNewDoc(nil)
    private var externalEntities: Set<String> = []
    private var defaultCount: Int = 0
    /// The bytes taken by the entities that stand in for undeclared ones.
    private var standInBytes: Int = 0
    /// Whether some entity has a second form, for use in content.
    private var hasContentForms: Bool = false
    private let isLenient: Bool
    /// The attributes of type ID, each as the element's name, a space and its own name.
    private(set) var identifierAttributes: Set<String> = []
    /// Whether declarations may have been left unread, so that an undeclared entity is not an error (XML 1.0 4.1).
    var hasExternalPart: Bool = false

    init(isLenient: Bool) {
        self.isLenient = isLenient
        xmlCreateIntSubset(document, "doctype", nil, nil)
    }

    deinit { xmlFreeDoc(document) }

    func declareEntity(_ name: NameTable.Text, type: Int32, content: NameTable.Text) throws(FerryXMLError) {
        let text = String(content)
        // Tags inside an entity do not pass the framer, which would count their attributes.
        let tags: [Substring.UTF8View] = text.utf8.split(separator: .lessThan, omittingEmptySubsequences: false)
        if tags.dropFirst().contains(where: {
            $0.count(where: \.isQuote) > 4 * FerryXMLReadingOptions.maximumAttributes
        }) {
            throw .tooManyAttributes
        }
        switch xmlEntityType(UInt32(type)) {
        case XML_INTERNAL_GENERAL_ENTITY where xmlGetPredefinedEntity(name) != nil: break
        case XML_INTERNAL_GENERAL_ENTITY
        where text.utf8.contains(.carriageReturn) && xmlGetDocEntity(document, name) == nil:
            hasContentForms = true
            try add(name, type: type, text: text)
            try add(Self.contentName(for: name), type: type, text: Self.protectingCarriageReturns(in: text))
        case XML_INTERNAL_GENERAL_ENTITY, XML_INTERNAL_PARAMETER_ENTITY:
            try add(name, type: type, text: text)
        case XML_EXTERNAL_PARAMETER_ENTITY:
            hasExternalPart = true
            try add(name, type: Int32(XML_INTERNAL_PARAMETER_ENTITY.rawValue), text: "")
        default:
            if xmlGetDocEntity(document, name) == nil { externalEntities.insert(String(name)) }
        }
    }

    func declareAttribute(_ name: String, of element: String, type: Int32, hasDefault: Bool) throws(FerryXMLError) {
        if type == XML_ATTRIBUTE_ID.rawValue { identifierAttributes.insert("\(element) \(name)") }
        if hasDefault { defaultCount += 1 }
        guard defaultCount <= FerryXMLReadingOptions.maximumAttributes else {
            throw .limit(
                "The DOCTYPE gives defaults to more than \(FerryXMLReadingOptions.maximumAttributes) attributes")
        }
    }

    /// Looks up an entity. Where an undeclared one is allowed, it is read as the HTML entity of that name, or else
    /// stays in the text as written.
    func entity(named name: NameTable.Text, isInContent: Bool) throws(FerryXMLError) -> xmlEntityPtr? {
        let isExternal: Bool = externalEntities.contains(String(name))
        guard isLenient || !isExternal else {
            throw FerryXMLError(
                .externalEntity,
                "The entity &\(String(name).excerpt()); is defined outside the document, and such entities are never loaded"
            )
        }
        if hasContentForms, isInContent, let entity = xmlGetDocEntity(document, Self.contentName(for: name)) {
            return entity
        }
        if let entity = xmlGetDocEntity(document, name) { return entity }
        guard hasExternalPart || isLenient else { return nil }
        let code: UInt32 = isExternal ? 0 : ferry_html_entity(name)
        try addStandIn(
            name, type: XML_INTERNAL_GENERAL_ENTITY, text: code == 0 ? "&amp;\(String(name));" : "&#\(code);")
        return xmlGetDocEntity(document, name)
    }

    /// One that was not declared is taken to be external, and so is empty.
    func parameterEntity(named name: NameTable.Text) throws(FerryXMLError) -> xmlEntityPtr? {
        if let entity = xmlGetParameterEntity(document, name) { return entity }
        hasExternalPart = true
        try addStandIn(name, type: XML_INTERNAL_PARAMETER_ENTITY, text: "")
        return xmlGetParameterEntity(document, name)
    }

    private func addStandIn(_ name: NameTable.Text, type: xmlEntityType, text: String) throws(FerryXMLError) {
        standInBytes += Int(xmlStrlen(name)) + MemoryLayout<xmlEntity>.size
        guard standInBytes <= FerryXMLReadingOptions.maximumNameBytes else {
            throw .limit("The document uses too many different entities that it does not declare")
        }
        try add(name, type: Int32(type.rawValue), text: text)
    }

    /// A name that no document can spell.
    private static func contentName(for name: NameTable.Text) -> String { String(name) + " " }

    /// libxml2 turns a carriage return in an entity into a line feed, as if it had been read from a file.
    ///
    /// A reference survives that, but is wrong in an attribute's value, where the character must become a space.
    private static func protectingCarriageReturns(in text: String) -> String {
        let sections: [(opener: String, closer: String)] = [
            ("<![CDATA[", "]]>"), ("<!--", "-->"), ("<?", "?>"), ("<", ">"),
        ]
        var output: [UInt8] = []
        var closer: String?
        var rest: Substring.UTF8View = text.utf8[...]
        while let byte = rest.first {
            if let end = closer {
                if rest.starts(with: end.utf8) { closer = nil }
            } else if byte == .lessThan {
                closer = sections.first { rest.starts(with: $0.opener.utf8) }?.closer
            }
            switch (byte, closer) {
            case (.carriageReturn, nil): output += "&#13;".utf8
            case (.carriageReturn, "]]>"): output += "]]>&#13;<![CDATA[".utf8
            case (.carriageReturn, ">"): output.append(UInt8(ascii: " "))
            default: output.append(byte)
            }
            rest = rest.dropFirst()
        }
        return String(utf8: output)
    }

    /// The first declaration of a name wins. If memory runs out, libxml2 silently drops the entity or its text.
    private func add(_ name: NameTable.Text, type: Int32, text: String) throws(FerryXMLError) {
        xmlAddDocEntity(document, name, type, nil, nil, text)
        let isGeneral: Bool = type == XML_INTERNAL_GENERAL_ENTITY.rawValue
        let entity: xmlEntityPtr? = isGeneral ? xmlGetDocEntity(document, name) : xmlGetParameterEntity(document, name)
        guard entity?.pointee.content != nil else { throw .outOfMemory }
    }
}
