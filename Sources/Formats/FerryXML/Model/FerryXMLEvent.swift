/// A parsing event, such as a start tag or a run of text.
///
/// The events do not depend on how the input was cut into chunks: a run of text is always one event.
public enum FerryXMLEvent: Sendable, Hashable {
    /// A start tag. An empty element gives a start and an end.
    case startElement(FerryXMLStartTag)
    /// An end tag.
    case endElement(FerryXMLName)
    /// The text between two pieces of markup, with references replaced. White space is preserved.
    case text(String)
    /// The contents of a CDATA section. Adjacent sections are joined.
    case cdata(String)
    /// The contents of a comment.
    case comment(String)
    /// A processing instruction. The XML declaration is not one.
    indirect case processingInstruction(target: String, data: String)
}

/// An element's name and attributes.
public struct FerryXMLStartTag: Sendable, Hashable {
    /// The element's name.
    public let name: FerryXMLName
    /// The attributes in the order written, then defaults from the document's own DTD. `xmlns` is not among them.
    public var attributes: [FerryXMLAttribute] { contents?.attributes ?? [] }
    /// Nil for a bare tag, which is then cheaper to pass around.
    private var contents: Contents?

    private struct Contents: Hashable {
        let attributes: [FerryXMLAttribute]
        let bindings: [FerryXMLName]
    }

    init(name: FerryXMLName) { self.name = name }

    init(name: FerryXMLName, attributes: [FerryXMLAttribute], bindings: [FerryXMLName]) {
        self.name = name
        contents = Contents(attributes: attributes, bindings: bindings)
    }

    /// The namespaces that this tag declares, by prefix. The default namespace has the empty prefix.
    public var declaredNamespaces: [String: String] { Dictionary(bindings: contents?.bindings ?? []) }

    /// The value of the attribute called `name`, written as `id`, `xml:lang` or `{uri}href`.
    public subscript(attribute name: String) -> String? {
        guard let attributes = contents?.attributes else { return nil }
        for attribute: FerryXMLAttribute in attributes where attribute.name.description == name {
            return attribute.value
        }
        let pattern = NamePattern(name)
        return attributes.first { pattern.matches(attribute: $0.name) }?.value
    }
}

/// An attribute of an element.
public struct FerryXMLAttribute: Sendable, Hashable {
    /// The attribute's name.
    public let name: FerryXMLName
    /// The value, with references replaced.
    public let value: String
}

extension [String: String] {
    /// The last binding of a prefix wins.
    init(bindings: [FerryXMLName]) { self.init(bindings.lazy.map { ($0.localName, $0.uri) }) { $1 } }
}
