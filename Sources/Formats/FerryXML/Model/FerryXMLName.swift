/// The name of an element or attribute, with its namespace resolved.
///
/// Names are equal when their namespaces and local names are. The prefix is only how the document spelled it.
public struct FerryXMLName: Sendable, Hashable, CustomStringConvertible {
    /// Shared by every use of a name in a document, so that a name is one word wide.
    final class Storage: Sendable {
        let local: String
        let prefix: String
        let uri: String
        let qualified: String

        init(local: String, prefix: String, uri: String) {
            self.local = local
            self.prefix = prefix
            self.uri = uri
            qualified = prefix.isEmpty ? local : "\(prefix):\(local)"
        }
    }

    static let xmlURI: String = "http://www.w3.org/XML/1998/namespace"
    static let xmlnsURI: String = "http://www.w3.org/2000/xmlns/"
    static let schemaInstanceURI: String = "http://www.w3.org/2001/XMLSchema-instance"
    /// The binding that every document has without declaring it.
    static let xmlBinding = FerryXMLName(binding: "xml", to: xmlURI)

    let storage: Storage

    init(_ storage: Storage) { self.storage = storage }

    init(local: String, prefix: String = "", uri: String = "") {
        storage = Storage(local: local, prefix: prefix, uri: uri)
    }

    /// A namespace declaration, kept as a name whose local part is the prefix.
    init(binding prefix: String, to uri: String) { self.init(local: prefix, uri: uri) }

    /// The part after the colon, or the whole name if there is none.
    public var localName: String { storage.local }

    /// The part before the colon.
    public var prefix: String? { storage.prefix.isEmpty ? nil : storage.prefix }

    /// The namespace that the name is in.
    ///
    /// An undeclared prefix is not an error. It gets the namespace `urn:x-undeclared:PREFIX`.
    public var namespaceURI: String? { storage.uri.isEmpty ? nil : storage.uri }

    /// The name as the document spells it, such as `dc:creator`.
    public var description: String { storage.qualified }

    var uri: String { storage.uri }

    /// Compares namespaces and local names, code point by code point.
    public static func == (left: FerryXMLName, right: FerryXMLName) -> Bool {
        left.storage === right.storage || left.localName.isSame(as: right.localName) && left.uri.isSame(as: right.uri)
    }

    /// Hashes the namespace and the local name.
    public func hash(into hasher: inout Hasher) {
        hasher.combine(localName)
        hasher.combine(uri)
    }
}
