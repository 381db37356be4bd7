extension QueryParser {
    private struct WrittenAttribute {
        let name: WrittenName
        var parts: [Expression] = []
        /// Nil if the value has an enclosed expression.
        var literal: String?

        /// The prefix that it declares, if it is a namespace declaration.
        var declaredPrefix: String? { name.prefix == "xmlns" ? name.local : name.text == "xmlns" ? "" : nil }
    }

    private static let computedKinds: [String: FerryXMLTree.Node.Kind] = [
        "element": .element, "attribute": .attribute, "text": .text, "comment": .comment, "document": .document,
        "processing-instruction": .processingInstruction,
    ]

    func parseEnclosed(allowsEmpty: Bool = false) throws -> Expression {
        try expect("{")
        if try allowsEmpty && accept("}") { return .literal([]) }
        let inner: Expression = try parseExpression()
        try expect("}")
        return inner
    }

    /// The expression that the keyword just read starts, if a brace shows that it is a keyword.
    func parseBraced(after word: String) throws -> Expression? {
        let kind: FerryXMLTree.Node.Kind? = Self.computedKinds[word]
        let isNamed: Bool = kind == .element || kind == .attribute || kind == .processingInstruction
        let hasName: Bool = try (isNamed || word == "validate") && lookingAhead { try takeName() != nil && accept("{") }
        guard try hasName || sees("{") else { return nil }
        guard let kind else {
            switch word {
            case "ordered", "unordered": return .sequence([try parseEnclosed()])
            case "validate": throw FerryXMLQueryError.unsupported("The validate expression, which needs a schema,")
            case "try", "map", "array", "namespace", "Q": throw laterFeature("\(word) {…}")
            default: return nil
            }
        }
        var constructor = Constructor(kind: kind, bindings: constructorBindings)
        if hasName {
            let name: WrittenName = try expectName()
            guard kind != .processingInstruction || name.prefix.isEmpty else {
                throw expected("a name without a colon")
            }
            constructor.name = .fixed(try resolve(name, defaultURI: kind == .element ? namespaces[""] ?? "" : ""))
        } else if isNamed {
            constructor.name = .computed(try parseEnclosed(), namespaces: namespaces)
        }
        constructor.parts = [try parseEnclosed(allowsEmpty: isNamed)]
        return .constructor(constructor)
    }

    func parseDirectConstructor() throws -> Constructor {
        if take("<!--") {
            let text: String = try take(until: "--")
            guard take(">") else { throw syntaxError("A comment cannot hold '--'") }
            return Constructor(kind: .comment, parts: [.literal([.string(text)])])
        }
        guard take("<?") else { return try nested(parseElement) }
        guard let target = takeNCName(), target.lowercased() != "xml", takeSpace() || isAt("?>") else {
            throw syntaxError("A processing instruction needs a name other than 'xml'")
        }
        return Constructor(
            kind: .processingInstruction, name: .fixed(FerryXMLName(local: target)),
            parts: [.literal([.string(try take(until: "?>"))])])
    }

    private func parseElement() throws -> Constructor {
        position += 1
        guard let name = takeName() else { throw expected("an element's name") }
        let outer: ([String: String], [FerryXMLName]) = (namespaces, constructorBindings)
        defer { (namespaces, constructorBindings) = outer }
        var element = Constructor(kind: .element)
        if isScouting {
            try scoutAttributes()
        } else {
            try declareBindings()
            element.name = .fixed(try resolve(name, defaultURI: namespaces[""] ?? ""))
            element.bindings = constructorBindings
            element.parts = try constructors(for: parseAttributes())
        }
        if take("/>") { return element }
        guard take(">") else { throw expected("'>'") }
        element.parts += try parseContent()
        guard takeName()?.text.isSame(as: name.text) == true else {
            throw syntaxError("The end tag does not match <\(name.text.excerpt())>")
        }
        takeSpace()
        guard take(">") else { throw expected("'>'") }
        return element
    }

    /// A declaration also governs the attributes before it, so the tag is read once for declarations alone.
    private func declareBindings() throws {
        let start: Int = position
        if scoutedBindings[start] == nil {
            isScouting = true
            try scoutAttributes()
            isScouting = false
            position = start
        }
        for binding: FerryXMLName in scoutedBindings[start] ?? [] where binding.localName != "xml" {
            namespaces[binding.localName] = binding.uri
            constructorBindings.removeAll { $0.localName == binding.localName }
            constructorBindings.append(binding)
            guard constructorBindings.count <= FerryXMLReadingOptions.maximumAttributes else {
                throw FerryXMLQueryError.limit(
                    "The query has more than \(FerryXMLReadingOptions.maximumAttributes) namespaces")
            }
        }
    }

    private func scoutAttributes() throws {
        let start: Int = position
        var bindings: [FerryXMLName] = []
        var prefixes: Set<String> = []
        for attribute: WrittenAttribute in try parseAttributes() {
            guard let prefix = attribute.declaredPrefix else { continue }
            guard let uri = attribute.literal?.collapsingXMLSpace else {
                throw FerryXMLQueryError("XQST0022", "A namespace declaration cannot hold an expression")
            }
            try checkBinding(of: prefix, to: uri)
            guard prefix.isEmpty || !uri.isEmpty else {
                throw FerryXMLQueryError("XQST0085", "The prefix '\(prefix.excerpt())' cannot be undeclared")
            }
            guard prefixes.insert(prefix).inserted else {
                throw FerryXMLQueryError("XQST0071", "\(attribute.name.text.excerpt()) is declared twice")
            }
            bindings.append(FerryXMLName(binding: prefix, to: uri))
        }
        scoutedBindings[start] = bindings
    }

    private func constructors(for attributes: [WrittenAttribute]) throws -> [Expression] {
        var names: Set<FerryXMLName> = []
        return try attributes.filter { $0.declaredPrefix == nil }.map { attribute in
            let name: FerryXMLName = try resolve(attribute.name)
            guard names.insert(name).inserted else {
                throw FerryXMLQueryError("XQST0040", "The attribute \(name.description.excerpt()) is given twice")
            }
            return .constructor(Constructor(kind: .attribute, name: .fixed(name), parts: attribute.parts))
        }
    }

    private func parseAttributes() throws -> [WrittenAttribute] {
        var attributes: [WrittenAttribute] = []
        while takeSpace(), let name = takeName() {
            takeSpace()
            guard take("=") else { throw expected("'='") }
            takeSpace()
            attributes.append(try parseValue(of: name))
        }
        return attributes
    }

    private func parseValue(of name: WrittenName) throws -> WrittenAttribute {
        guard let quote = current, quote == "\"" || quote == "'" else { throw expected("a value in quotes") }
        position += 1
        var attribute = WrittenAttribute(name: name)
        var text: String = ""
        while true {
            if take(String(quote)) {
                guard take(String(quote)) else { break }
                text.unicodeScalars.append(quote)
            } else if isAt("{"), !isAt("{{") {
                attribute.parts += [.literal([.string(text)]), try parseEnclosed()]
                text = ""
            } else if current?.isXMLSpace == true {
                text += " "
                position += 1
            } else {
                text.unicodeScalars.append(try takeLiteralCharacter())
            }
        }
        if attribute.parts.isEmpty { attribute.literal = text }
        attribute.parts.append(.literal([.string(text)]))
        return attribute
    }

    /// Reads up to and including the `</` of the end tag.
    private func parseContent() throws -> [Expression] {
        var parts: [Expression] = []
        var text: String = ""
        var isBoundarySpace: Bool = true
        while true {
            if take("<![CDATA[") {
                text += try take(until: "]]>")
                isBoundarySpace = false
            } else if isAt("<") || isAt("{") && !isAt("{{") {
                if !text.isEmpty, !isBoundarySpace || preservesBoundarySpace { parts.append(.literal([.string(text)])) }
                text = ""
                isBoundarySpace = true
                if take("</") { return parts }
                var inner: Constructor? = try isAt("<") ? parseDirectConstructor() : nil
                inner?.isNested = true
                parts.append(try inner.map(Expression.constructor) ?? parseEnclosed())
            } else {
                isBoundarySpace = isBoundarySpace && current?.isXMLSpace == true
                text.unicodeScalars.append(try takeLiteralCharacter())
            }
        }
    }

    private func takeLiteralCharacter() throws -> Unicode.Scalar {
        guard let scalar = current else { throw syntaxError("The query ends inside an element") }
        guard scalar != "<" else { throw syntaxError("Write < as &lt; in an attribute") }
        guard scalar != "}" || peek(1) == "}" else { throw syntaxError("Write } as }} in an element") }
        position += scalar == "{" || scalar == "}" ? 2 : 1
        return scalar == "&" ? try takeReference() : scalar
    }
}
