import FerryPlatform

/// The fast path for the usual field: a key that is simply a child's or an attribute's name, and a common type.
///
/// It makes no nested decoder and no list of matches. For anything else, including an error, it returns nil, and the
/// general path decides.
extension NodeDecoder {
    /// A dictionary asks for as many keys as there are children, so a wider element's children are indexed instead.
    static let widestUnindexed: Int = 256

    /// Naming a generic type costs a look-up each time.
    static let textsType = ObjectIdentifier([String].self)

    func plainText(for key: String) -> String? {
        guard let node = narrowElement, let index = node.arena.firstNode(in: node.index, plainlyNamed: key) else {
            return nil
        }
        return node.arena.stringValue(at: index)
    }

    func plainDate(for key: String) throws -> Date? {
        try plainWord(for: key).flatMap(settings.dateDecodingStrategy.read)
    }

    /// The text without the white space around it.
    func plainWord(for key: String) -> String? { plainText(for: key)?.trimmingXMLSpace }

    func plainTexts(for key: String) -> [String]? {
        guard let node = narrowElement, let first = node.arena.firstNode(in: node.index, plainlyNamed: key),
            node.arena.kind(at: first) == .element
        else { return nil }
        let arena: Arena = node.arena
        var texts: [String] = []
        var next: Int? = first
        while let index = next {
            guard arena.name(at: index).prefix == nil else { return nil }
            texts.append(arena.stringValue(at: index))
            next = arena.firstSibling(.element, in: arena.end(of: index)..<arena.end(of: node.index), localName: key)
        }
        return texts
    }

    private var narrowElement: FerryXMLTree.Node? {
        guard let node, node.kind == .element, node.arena.end(of: node.index) - node.index <= Self.widestUnindexed
        else {
            return nil
        }
        return node
    }
}

extension Arena {
    /// The first child of this local name, or else the attribute. Nil if it has a prefix, which needs a closer look.
    fileprivate func firstNode(in element: Int, plainlyNamed name: String) -> Int? {
        let inside: Range<Int> = element + 1..<end(of: element)
        let found: Int? =
            firstSibling(.element, in: inside, localName: name) ?? firstSibling(.attribute, in: inside, localName: name)
        // A name that breaks the rules of namespaces can have a colon and no prefix.
        guard let found, self.name(at: found).storage.prefix.isEmpty, !name.utf8.contains(UInt8(ascii: ":")) else {
            return nil
        }
        return found
    }

    fileprivate func firstSibling(_ kind: FerryXMLTree.Node.Kind, in range: Range<Int>, localName: String) -> Int? {
        records.withUnsafeBufferPointer { records in
            var index: Int = range.lowerBound
            while index < range.upperBound {
                let record: Record = records[index]
                if record.kind == kind, name(at: index).localName == localName {
                    return index
                }
                index = Int(record.end)
            }
            return nil
        }
    }
}
