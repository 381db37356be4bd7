/// A name as callers write it to find elements and attributes: `link`, `atom:link`, `*:link`, `{uri}link` or `*`.
struct NamePattern: Sendable {
    private enum Qualifier {
        case none
        case any
        case prefix(String)
        case uri(String)
    }

    private let qualifier: Qualifier
    /// Nil stands for any.
    let local: String?

    init(_ text: String) {
        guard
            text.utf8.contains(where: { $0 == UInt8(ascii: ":") || $0 == UInt8(ascii: "*") || $0 == UInt8(ascii: "}") })
        else {
            qualifier = .none
            local = text
            return
        }
        let scalars: String.UnicodeScalarView = text.unicodeScalars
        var rest: Substring.UnicodeScalarView = scalars[...]
        if scalars.first == "{", let close = scalars.lastIndex(of: "}") {
            qualifier = .uri(String(scalars[..<close].dropFirst()))
            rest = scalars[close...].dropFirst()
        } else if let colon = scalars.firstIndex(of: ":") {
            let prefix = String(scalars[..<colon])
            qualifier = prefix == "*" ? .any : .prefix(prefix)
            rest = scalars[colon...].dropFirst()
        } else {
            qualifier = text == "*" ? .any : .none
        }
        local = rest.elementsEqual(["*"]) ? nil : String(rest)
    }

    /// An unprefixed pattern skips prefixed elements whose namespace differs from their parent's, so `link` in an RSS
    /// feed does not find `atom:link`.
    ///
    /// - Parameters:
    ///   - name: An element's name.
    ///   - parent: The name of the element around it, or nil for the root.
    func matches(element name: FerryXMLName, in parent: @autoclosure () -> FerryXMLName?) -> Bool {
        guard case .none = qualifier else { return matches(attribute: name) }
        return local == name.localName && (name.prefix == nil || parent().map { $0.uri == name.uri } ?? true)
    }

    func matches(attribute name: FerryXMLName) -> Bool {
        if let local, local != name.localName { return false }
        switch qualifier {
        case .none: return name.prefix == nil
        case .any: return true
        case .prefix(let prefix): return name.prefix == prefix
        case .uri(let uri): return name.uri == uri
        }
    }
}
