internal import CFerryLibXML2

extension SAXHandler {
    /// The table that libxml2 copies into a parser whose user data is an unretained `SAXHandler`.
    static func callbacks() -> xmlSAXHandler {
        var table: xmlSAXHandler = xmlSAXHandler()
        table.initialized = XML_SAX2_MAGIC
        addContentCallbacks(to: &table)
        addDoctypeCallbacks(to: &table)
        ferry_xml_set_error_handler(&table) { handler, report in
            guard let report else { return }
            call(handler) { handler throws(FerryXMLError) in
                if let error = handler.translate(report.pointee) { throw error }
            }
        }
        return table
    }

    private static func addContentCallbacks(to table: inout xmlSAXHandler) {
        table.startElementNs = { handler, local, prefix, uri, bindingCount, namespaces, count, defaulted, fields in
            call(handler) { handler throws(FerryXMLError) in
                try handler.startElement(
                    NameTable.Key(local: local, prefix: prefix, uri: uri),
                    bindings: UnsafeBufferPointer(start: namespaces, count: 2 * Int(bindingCount)),
                    attributes: UnsafeBufferPointer(start: fields, count: 5 * Int(count)), defaultCount: Int(defaulted))
            }
        }
        table.endElementNs = { handler, _, _, _ in
            call(handler) { $0.endElement() }
        }
        table.characters = { handler, start, count in
            call(handler) { handler throws(FerryXMLError) in
                try handler.characters(Bytes(start: start, count: Int(count)), as: .text)
            }
        }
        table.ignorableWhitespace = table.characters
        table.cdataBlock = { handler, start, count in
            call(handler) { handler throws(FerryXMLError) in
                try handler.characters(Bytes(start: start, count: Int(count)), as: .cdata)
            }
        }
        table.comment = { handler, text in
            call(handler) { $0.comment(bytes(of: text)) }
        }
        table.processingInstruction = { handler, target, data in
            call(handler) { handler throws(FerryXMLError) in
                try handler.instruction(target: target, data: bytes(of: data))
            }
        }
    }

    private static func addDoctypeCallbacks(to table: inout xmlSAXHandler) {
        table.internalSubset = { handler, _, _, location in
            call(handler) { handler throws(FerryXMLError) in try handler.startDoctype(isExternal: location != nil) }
        }
        table.entityDecl = { handler, name, type, _, _, content in
            call(handler) { handler throws(FerryXMLError) in
                try handler.doctype?.declareEntity(name, type: type, content: content)
            }
        }
        table.attributeDecl = { handler, element, name, type, _, value, choices in
            xmlFreeEnumeration(choices)
            call(handler) { handler throws(FerryXMLError) in
                try handler.doctype?.declareAttribute(
                    String(name), of: String(element), type: type, hasDefault: value != nil)
            }
        }
        table.getEntity = { handler, name in
            expand(handler) { handler throws(FerryXMLError) in
                try handler.doctype?.entity(named: name, isInContent: ferry_xml_is_in_content(handler.context) != 0)
            }
        }
        table.getParameterEntity = { handler, name in
            expand(handler) { handler throws(FerryXMLError) in
                // libxml2 also asks at the end of a declaration, which is not a use.
                if ferry_xml_follows_reference(handler.context) != 0 { handler.doctype?.hasExternalPart = true }
                return try handler.doctype?.parameterEntity(named: name)
            }
        }
    }

    /// In CDATA, libxml2 calls a control character invalid UTF-8, and only the bytes that it quotes tell them apart.
    private static let signsOfForbiddenCharacter: [String] = ["PCDATA", "xmlParseCharRef", "Bytes: 0x0", "Bytes: 0x1"]

    /// The error for one of libxml2's reports, or nil if the document is well-formed in spite of it.
    private func translate(_ report: xmlError) -> FerryXMLError? {
        let code: xmlParserErrors = xmlParserErrors(UInt32(truncatingIfNeeded: report.code))
        // XML 1.0 does not require that a document keep the rules of namespaces.
        if report.domain == XML_FROM_NAMESPACE.rawValue, code != XML_ERR_NO_MEMORY {
            mayHaveUndeclaredPrefixes = true
            return nil
        }
        guard report.level != XML_ERR_WARNING, code != XML_ERR_INVALID_URI, code != XML_DTD_DUP_TOKEN else {
            return nil
        }
        let words: String = report.message.map { String(cString: $0).collapsingXMLSpace.excerpt(200) } ?? ""
        switch code {
        case XML_ERR_NO_MEMORY: return .outOfMemory
        case XML_ERR_INVALID_CHAR where Self.signsOfForbiddenCharacter.contains(where: { words.contains($0) }),
            XML_ERR_CDATA_NOT_FINISHED where unparsed.first.map { $0 < UInt8(ascii: " ") } == true:
            return FerryXMLError(.malformed, "XML forbids this character, as it does most control characters")
        case XML_ERR_INVALID_CHAR where words.starts(with: "Input is not proper UTF-8"),
            XML_ERR_INVALID_CHAR where words.starts(with: "Incomplete UTF-8"), XML_ERR_INVALID_ENCODING:
            return FerryXMLError(.invalidEncoding, words)
        // The code that newer versions use for deep nesting is missing from older headers.
        case _ where words.starts(with: "Maximum entity nesting depth"), XML_ERR_ENTITY_LOOP:
            return FerryXMLError(.malformed, "An entity refers to itself, or entities nest too deeply")
        case XML_ERR_ENTITYREF_SEMICOL_MISSING,
            XML_ERR_NAME_REQUIRED where words.starts(with: "xmlParseEntityRef"):
            return FerryXMLError(.malformed, "This & does not start a valid reference; write it as &amp;")
        case XML_ERR_DOCUMENT_END where isRootClosed:
            return FerryXMLError(.malformed, "There is more content after the root element")
        case XML_ERR_DOCUMENT_EMPTY, XML_ERR_DOCUMENT_END, XML_ERR_TAG_NOT_FINISHED:
            // Versions of libxml2 disagree on which code means a missing root element, so the input decides.
            if !hasRoot, let next = unparsed.first(where: { !$0.isXMLSpace }), next != .lessThan {
                return FerryXMLError(.malformed, "Expected the root element but found text")
            }
            return FerryXMLError(.truncated, words)
        default: return FerryXMLError(.malformed, words)
        }
    }
}

@inline(__always)
private func call(_ handler: UnsafeMutableRawPointer?, _ body: (SAXHandler) throws(FerryXMLError) -> Void) {
    guard let handler else { return }
    Unmanaged<SAXHandler>.fromOpaque(handler)._withUnsafeGuaranteedRef { $0.attempt(body) }
}

/// Every use of an entity passes through here. After a failure none is found, which ends an expansion under way.
private func expand(
    _ handler: UnsafeMutableRawPointer?, _ find: (SAXHandler) throws(FerryXMLError) -> xmlEntityPtr?
) -> xmlEntityPtr? {
    var found: xmlEntityPtr?
    call(handler) { handler throws(FerryXMLError) in
        guard let entity = try find(handler) else { return }
        try handler.chargeExpansion(byteCount: Int(entity.pointee.length))
        found = entity
    }
    return found
}

private func bytes(of text: NameTable.Text) -> Bytes { Bytes(start: text, count: Int(xmlStrlen(text))) }
