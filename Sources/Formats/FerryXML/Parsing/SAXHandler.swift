internal import CFerryLibXML2

/// Receives libxml2's callbacks, enforces the limits and writes the tape.
final class SAXHandler {
    private struct OpenElement: BitwiseCopyable {
        let name: NameTable.Handle
        /// How many namespace declarations are in scope inside it.
        let bindingCount: Int
    }

    private let options: FerryXMLReadingOptions
    private let tokenLimit: Int
    var context: xmlParserCtxtPtr?
    private(set) var doctype: Doctype?

    // Touched for every token and only by one parser, so they go without run-time exclusivity checks.
    @exclusivity(unchecked) var tape = Tape()
    @exclusivity(unchecked) private var names = NameTable()
    @exclusivity(unchecked) private var openElements = PlainStack<OpenElement>()
    @exclusivity(unchecked) private(set) var hasRoot: Bool = false
    @exclusivity(unchecked) private var hasFailed: Bool = false
    /// Set at the first namespace error and never cleared, because libxml2 stops reporting them after a hundred.
    @exclusivity(unchecked) var mayHaveUndeclaredPrefixes: Bool = false
    /// The first failure. Later callbacks are ignored.
    private(set) var failure: FerryXMLError?
    private var expansionAllowance: Int

    init(options: FerryXMLReadingOptions) {
        self.options = options
        tokenLimit = options.tokenLimit
        expansionAllowance = options.maximumEntityBytes
        if options.isLenient { doctype = Doctype(isLenient: true) }
    }

    /// Where libxml2 is in the document itself, even while it reads an entity.
    var position: Position {
        guard let input = context?.pointee.inputTab?.pointee?.pointee else { return Position() }
        return Position(line: max(1, Int(input.line)), column: max(1, Int(input.col)))
    }

    /// What libxml2 has been given and has not consumed.
    var unparsed: Bytes {
        guard let input = context?.pointee.input?.pointee, let start = input.cur, let end = input.end else {
            return Bytes(start: nil, count: 0)
        }
        return Bytes(start: start, count: max(0, end - start))
    }

    /// The innermost element that has not ended.
    var openElement: FerryXMLName? { openElements.elements.last.map { FerryXMLName($0.name.takeUnretainedValue()) } }

    var isRootClosed: Bool { hasRoot && openElements.count == 0 }

    @inline(__always)
    func attempt(_ body: (SAXHandler) throws(FerryXMLError) -> Void) {
        guard !hasFailed else { return }
        do { try body(self) } catch { fail(error) }
    }

    @inline(never)
    private func fail(_ error: FerryXMLError) {
        hasFailed = true
        failure = error.at(position)
    }

    func noteInput(byteCount: Int) {
        expansionAllowance += min(10 * byteCount, options.maximumEntityBytes - expansionAllowance)
    }

    /// The fixed part makes empty entities count too.
    func chargeExpansion(byteCount: Int) throws(FerryXMLError) {
        guard byteCount + 20 <= expansionAllowance else {
            let most: Int = options.maximumEntityBytes
            throw .limit("Entities expand to more than \(most) bytes", option: "maximumEntityBytes")
        }
        expansionAllowance -= byteCount + 20
    }

    func startDoctype(isExternal: Bool) throws(FerryXMLError) {
        guard options.allowsInternalSubset || context?.pointee.input?.pointee.cur?.pointee != UInt8(ascii: "[") else {
            throw FerryXMLError(.malformed, "This kind of document cannot declare a DTD or entities of its own")
        }
        doctype = Doctype(isLenient: options.isLenient)
        // Every property list names a DTD, which is known to declare no entities.
        doctype?.hasExternalPart = isExternal && options.allowsInternalSubset
    }

    /// - Parameters:
    ///   - key: The element's name.
    ///   - bindings: Two for each namespace declaration: the prefix and the namespace.
    ///   - attributes: Five for each: local name, prefix, namespace, start of the value and its end.
    ///   - defaultCount: How many of the last attributes come from the DTD.
    @inline(__always)
    func startElement(
        _ key: NameTable.Key, bindings: UnsafeBufferPointer<NameTable.Text>,
        attributes: UnsafeBufferPointer<NameTable.Text>, defaultCount: Int
    ) throws(FerryXMLError) {
        let (bindingCount, attributeCount): (Int, Int) = (bindings.count / 2, attributes.count / 5)
        let inScope: Int = (openElements.elements.last?.bindingCount ?? 0) &+ bindingCount
        guard openElements.count < options.maximumDepth else { throw tooDeep }
        guard max(attributeCount, inScope) <= FerryXMLReadingOptions.maximumAttributes else { throw .tooManyAttributes }
        let name: NameTable.Handle = try names.handle(for: key)
        if mayHaveUndeclaredPrefixes {
            try startTag(name, bindingPrefixesOf: key, attributes: attributes, length: bindingCount + attributeCount)
        } else {
            tape.add(.startElement, name: name, length: bindingCount &+ attributeCount)
        }
        for index: Int in 0..<bindingCount {
            let key = NameTable.Key(local: bindings[2 * index], uri: bindings[2 * index + 1])
            tape.add(.binding, name: try names.handle(for: key))
        }
        for index: Int in 0..<attributeCount {
            let first: Int = 5 * index
            guard let start = attributes[first + 3], let end = attributes[first + 4] else { continue }
            if index >= attributeCount - defaultCount { try chargeExpansion(byteCount: end - start) }
            let key = NameTable.Key(
                local: attributes[first], prefix: attributes[first + 1], uri: attributes[first + 2])
            tape.add(.attribute, name: try names.handle(for: key), text: Bytes(start: start, count: end - start))
        }
        openElements.append(OpenElement(name: name, bindingCount: inScope))
        hasRoot = true
    }

    /// Starts a tag with a binding for each undeclared prefix in it, so that queries and `xml()` can use the prefix.

    @inline(never)
    private func startTag(
        _ name: NameTable.Handle, bindingPrefixesOf key: NameTable.Key, attributes: UnsafeBufferPointer<NameTable.Text>,
        length: Int
    ) throws(FerryXMLError) {
        var prefixes: [NameTable.Text] = key.prefix != nil && key.uri == nil ? [key.prefix] : []
        for first in stride(from: 0, to: attributes.count, by: 5) where attributes[first + 2] == nil {
            if let prefix = attributes[first + 1], !prefixes.contains(prefix) { prefixes.append(prefix) }
        }
        tape.add(.startElement, name: name, length: length + prefixes.count)
        for prefix in prefixes {
            tape.add(.binding, name: try names.handle(for: NameTable.Key(local: nil, prefix: prefix)))
        }

    }

    @inline(__always)
    func endElement() {
        if let element = openElements.popLast() { tape.add(.endElement, name: element.name) }
    }

    @inline(__always)
    func characters(_ text: Bytes, as kind: Tape.Kind) throws(FerryXMLError) {
        tape.addText(text, as: kind)
        guard tape.openTextLength <= tokenLimit else { throw .tokenTooLong(tokenLimit) }
    }

    func comment(_ text: Bytes) {
        if context?.pointee.inSubset == 0 { tape.add(.comment, name: nil, text: text) }
    }

    func instruction(target: NameTable.Text, data: Bytes) throws(FerryXMLError) {
        guard context?.pointee.inSubset == 0 else { return }
        tape.add(.instruction, name: try names.handle(for: NameTable.Key(local: target)), text: data)
    }

    private var tooDeep: FerryXMLError {
        .limit("Elements nest more than \(options.maximumDepth) deep", option: "maximumDepth")
    }
}
