internal import CFerryLibXML2

/// What a document's internal DTD subset declares.
///
/// libxml2 is never shown an external entity, so it has nothing to load whatever its options are.
final class Doctype {
    /// Only a holder for the entities.
    private let document: xmlDocPtr? = xmlNewDoc(nil)
    private var externalEntities: Set<String> = []
    private var defaultCount: Int = 0
    /// The attributes of type ID, each as the element's name, a space and its own name.
    private(set) var identifierAttributes: Set<String> = []
    /// Whether declarations were left unread.
    var hasExternalPart: Bool = false

    init() { xmlCreateIntSubset(document, "doctype", nil, nil) }

    deinit { xmlFreeDoc(document) }

    func declareEntity(_ name: NameTable.Text, type: Int32, content: NameTable.Text) throws(FerryXMLError) {
        let text: String = String(content)
        // Tags inside an entity do not pass the framer, which would count their attributes.
        let tags: [Substring.UTF8View] = text.utf8.split(separator: .lessThan, omittingEmptySubsequences: false)
        if tags.dropFirst().contains(where: {
            $0.count(where: \.isQuote) > 4 * FerryXMLReadingOptions.maximumAttributes
        }) {
            throw .tooManyAttributes
        }
        switch xmlEntityType(UInt32(type)) {
        case XML_INTERNAL_GENERAL_ENTITY where xmlGetPredefinedEntity(name) != nil: break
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

    func entity(named name: NameTable.Text) throws(FerryXMLError) -> xmlEntityPtr? {
        let entity: xmlEntityPtr? = xmlGetDocEntity(document, name)
        guard externalEntities.contains(String(name)) || entity == nil && hasExternalPart else { return entity }
        throw FerryXMLError(
            .externalEntity,
            "The entity &\(String(name).excerpt()); is defined outside the document, and such entities are never loaded"
        )
    }

    func parameterEntity(named name: NameTable.Text) -> xmlEntityPtr? { xmlGetParameterEntity(document, name) }

    /// The first declaration of a name stands. Without memory libxml2 drops the entity, or just its text, unreported.
    private func add(_ name: NameTable.Text, type: Int32, text: String) throws(FerryXMLError) {
        xmlAddDocEntity(document, name, type, nil, nil, text)
        let isGeneral: Bool = type == XML_INTERNAL_GENERAL_ENTITY.rawValue
        let entity: xmlEntityPtr? = isGeneral ? xmlGetDocEntity(document, name) : parameterEntity(named: name)
        guard entity?.pointee.content != nil else { throw .outOfMemory }
    }
}
