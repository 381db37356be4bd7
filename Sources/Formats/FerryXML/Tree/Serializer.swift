extension FerryXMLTree {
    /// How white space is laid out when a tree is written as XML.
    ///
    /// Indentation is white space with a line break in it, in an element that has children and no other text.
    /// No layout changes mixed content, or what `xml:space="preserve"` covers.
    public struct Layout: Sendable, Hashable {
        fileprivate let code: UInt8

        /// All white space stays as it is, so that the XML parses to the same tree.
        public static let exact = Layout(code: 0)
        /// Indentation is replaced by two spaces per level.
        public static let indented = Layout(code: 1)
        /// Indentation is dropped and other line breaks become `&#10;`, or a space in a comment or instruction.
        public static let singleLine = Layout(code: 2)
    }
}

extension FerryXMLTree.Node: CustomStringConvertible {
    /// The node as XML, with no XML declaration. An element declares the namespaces that it has in scope.
    public func xml(_ layout: FerryXMLTree.Layout = .exact) -> String {
        var serializer = Serializer(arena: arena, layout: layout)
        serializer.write(self)
        return String(utf8: serializer.output)
    }

    /// The node as XML.
    public var description: String { xml() }
}

private struct Serializer {
    private struct OpenNode {
        let index: Int
        /// Whether the white space between its children is ours to change.
        let isRearranged: Bool
    }

    private enum Place {
        case text
        case attribute
    }

    /// Deeper levels share one margin, so that the output stays in proportion to the tree.
    private static let deepestIndent: Int = 64

    let arena: Arena
    let layout: FerryXMLTree.Layout
    private(set) var output: [UInt8] = []
    private var open: [OpenNode] = []
    private var depth: Int = 0

    init(arena: Arena, layout: FerryXMLTree.Layout) {
        self.arena = arena
        self.layout = layout
    }

    mutating func write(_ top: FerryXMLTree.Node) {
        guard top.kind != .namespace else {
            return write(binding: FerryXMLName(binding: top.name?.localName ?? "", to: top.text))
        }
        var index: Int = top.index
        while index < arena.end(of: top.index) {
            let isRearranged: Bool = open.last?.isRearranged == true
            if !isRearranged || arena.kind(at: index) != .text {
                if isRearranged { breakLine() }
                writeStart(of: index, isTop: index == top.index)
            }
            index = arena.tag(of: index).upperBound
            while let node = open.last, arena.end(of: node.index) == index { writeEnd(of: open.removeLast()) }
        }
    }

    private mutating func writeStart(of index: Int, isTop: Bool) {
        switch arena.kind(at: index) {
        case .document: open.append(OpenNode(index: index, isRearranged: mayRearrange(index)))
        case .element: writeTag(of: index, isTop: isTop)
        case .attribute: writeAttribute(arena.name(at: index).description, arena.ownText(at: index))
        case .text: escape(arena.ownText(at: index), in: .text)
        case .comment: writeVerbatim("<!--", arena.ownText(at: index), "-->")
        default:
            let data: ArraySlice<UInt8> = arena.ownText(at: index)
            writeVerbatim("<?\(arena.name(at: index))\(data.isEmpty ? "" : " ")", data, "?>")
        }
    }

    private mutating func writeTag(of index: Int, isTop: Bool) {
        output.append(.lessThan)
        output += arena.name(at: index).description.utf8
        let tag: Range<Int> = arena.tag(of: index)
        for inner: Int in isTop ? arena.bindingsInScope(at: index) : tag.filter({ arena.kind(at: $0) == .namespace }) {
            let binding: FerryXMLName = arena.name(at: inner)
            // A query's tree may undeclare a prefix, which XML 1.0 cannot express.
            guard binding.localName.isEmpty || !binding.uri.isEmpty else { continue }
            output.append(UInt8(ascii: " "))
            write(binding: binding)
        }
        for inner: Int in tag where arena.kind(at: inner) == .attribute {
            output.append(UInt8(ascii: " "))
            writeAttribute(arena.name(at: inner).description, arena.ownText(at: inner))
        }
        guard tag.upperBound < arena.end(of: index) else {
            output += "/>".utf8
            return
        }
        output.append(.greaterThan)
        open.append(OpenNode(index: index, isRearranged: mayRearrange(index)))
        depth += 1
    }

    private mutating func writeEnd(of node: OpenNode) {
        guard arena.kind(at: node.index) == .element else { return }
        depth -= 1
        if node.isRearranged { breakLine() }
        output += "</".utf8
        output += arena.name(at: node.index).description.utf8
        output.append(.greaterThan)
    }

    private func mayRearrange(_ index: Int) -> Bool {
        guard layout != .exact, open.last?.isRearranged != false else { return false }
        // An element that is written alone still obeys the elements around it.
        let scope: [Int] = open.isEmpty ? Array(sequence(first: index, next: arena.parent)) : [index]
        if scope.contains(where: { FerryXMLTree.Node(arena, $0).attribute(Self.space)?.text == "preserve" }) {
            return false
        }
        var hasMarkup: Bool = false
        for child: Int in arena.children(of: index) {
            guard arena.kind(at: child) == .text else {
                hasMarkup = true
                continue
            }
            let text: ArraySlice<UInt8> = arena.ownText(at: child)
            guard text.allSatisfy(\.isXMLSpace), text.contains(.lineFeed) else { return false }
        }
        return hasMarkup
    }

    private static let space = NamePattern("xml:space")

    private mutating func breakLine() {
        guard layout == .indented, !output.isEmpty else { return }
        output.append(.lineFeed)
        output += repeatElement(UInt8(ascii: " "), count: 2 * min(depth, Self.deepestIndent))
    }

    private mutating func write(binding: FerryXMLName) {
        writeAttribute(binding.localName.isEmpty ? "xmlns" : "xmlns:\(binding.localName)", Array(binding.uri.utf8)[...])
    }

    private mutating func writeAttribute(_ name: String, _ value: ArraySlice<UInt8>) {
        output += name.utf8
        output += "=\"".utf8
        escape(value, in: .attribute)
        output.append(UInt8(ascii: "\""))
    }

    private mutating func writeVerbatim(_ opener: String, _ text: ArraySlice<UInt8>, _ closer: String) {
        output += opener.utf8
        output += layout == .singleLine ? text.map { $0 == .lineFeed ? UInt8(ascii: " ") : $0 }[...] : text
        output += closer.utf8
    }

    private mutating func escape(_ text: ArraySlice<UInt8>, in place: Place) {
        var (start, index): (Int, Int) = (text.startIndex, text.startIndex)
        while index < text.endIndex {
            var (reference, length): (String?, Int) = (nil, 1)
            switch Unicode.Scalar(text[index]) {
            case "&": reference = "&amp;"
            case "<": reference = "&lt;"
            case ">": reference = "&gt;"
            case "\"" where place == .attribute: reference = "&quot;"
            case "\t" where place == .attribute, "\n" where place == .attribute || layout == .singleLine, "\r",
                "\u{7F}":
                reference = "&#\(text[index]);"
            // The C1 controls, on which terminals act.
            case "\u{C2}" where index + 1 < text.endIndex && text[index + 1] < 0xA0:
                reference = "&#\(text[index + 1]);"
                length = 2
            default: break
            }
            if let reference {
                output += text[start..<index]
                output += reference.utf8
                start = index + length
            }
            index += length
        }
        output += text[start...]
    }
}
