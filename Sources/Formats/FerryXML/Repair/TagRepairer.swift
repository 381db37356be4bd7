import FerryBytes

/// Rewrites the tags of HTML that was put into a feed unescaped, so that they are well-formed and balanced.
///
/// Only HTML's elements are closed or dropped. Any other imbalance is left for libxml2 to report, since it may mean that
/// part of the document is missing.
struct TagRepairer {
    /// HTML's usual elements, without `title`, `link`, `source` and `summary`, which feeds have too.
    private static let html: Set<String> = Set(
        """
        a abbr area article aside audio b big blockquote body br button center cite code col dd del div dl dt em embed \
        figcaption figure font footer form h1 h2 h3 h4 h5 h6 head header hr html i iframe img input ins li meta nobr \
        noscript o:p object ol option p param picture pre q s script section select small span strike strong style sub \
        sup table tbody td th thead tr track tt u ul video wbr
        """.split(separator: " ").map(String.init))

    private var open: [[UInt8]] = []
    private var root: [UInt8]?
    private var isWebPage: Bool = false

    var isInRoot: Bool { !open.isEmpty }

    /// Whether the root has ended, so that text and HTML here are something that a server appended.
    var isInTrailer: Bool { open.isEmpty && root.map { !Self.isHTML($0) } == true }

    /// Appends `tag`, which runs from `<` to `>`, or returns false if it is not a tag.
    mutating func append(_ tag: [UInt8], to output: inout [UInt8]) -> Bool {
        let isEnd: Bool = tag.starts(with: "</".utf8)
        let name: ArraySlice<UInt8> = tag.dropFirst(isEnd ? 2 : 1).prefix(while: \.isNameByte)
        var rest: ArraySlice<UInt8> = tag[name.endIndex...].dropLast()
        guard name.isXMLName else { return false }
        // A web page served instead of a feed, such as a captive portal's, must remain an error.
        if root == nil, String(utf8: name.map(\.lowercased)) == "html" { isWebPage = true }
        if isWebPage {
            output += tag
            return true
        }
        if isInTrailer, Self.isHTML(name) {
            output += rest.filter { $0 == .lineFeed }
            return true
        }
        if isEnd {
            guard rest.allSatisfy(\.isXMLSpace) else { return false }
            close(name, blanks: rest, in: &output)
            return true
        }
        let isEmpty: Bool = rest.last == UInt8(ascii: "/") && !Self.endsInUnquotedValue(rest)
        if isEmpty { rest.removeLast() }
        let start: Int = output.count
        output += tag[..<name.endIndex]
        guard Self.appendAttributes(rest, of: name, to: &output) else {
            output.removeLast(output.count - start)
            return false
        }
        output += (isEmpty ? "/>" : ">").utf8
        if root == nil { root = Array(name) }
        if !isEmpty { open.append(Array(name)) }
        return true
    }

    private mutating func close(_ name: ArraySlice<UInt8>, blanks: ArraySlice<UInt8>, in output: inout [UInt8]) {
        func matches(_ other: [UInt8]) -> Bool { other.elementsEqual(name) { $0.lowercased == $1.lowercased } }
        // Limiting the search keeps the time linear in a document full of stray end tags.
        let nearest: Int? = open.suffix(256).lastIndex { matches($0) || !Self.isHTML($0) }
        guard let nearest, matches(open[nearest]) else {
            output +=
                isInRoot && Self.isHTML(name)
                ? blanks.filter { $0 == .lineFeed } : "</".utf8 + name + blanks + [.greaterThan]
            return
        }
        while open.count > nearest {
            output += "</".utf8
            output += open.removeLast()
            if open.count == nearest { output += blanks }
            output.append(.greaterThan)
        }
    }

    /// Quotes values, gives HTML's flags an empty one, and drops an exact repeat. Line breaks stay where they are.
    private static func appendAttributes(
        _ text: ArraySlice<UInt8>, of element: ArraySlice<UInt8>, to output: inout [UInt8]
    ) -> Bool {
        var rest: ArraySlice<UInt8> = text
        var values: [ArraySlice<UInt8>: ArraySlice<UInt8>] = [:]
        func take(while isWanted: (UInt8) -> Bool) -> ArraySlice<UInt8> {
            let taken: ArraySlice<UInt8> = rest.prefix(while: isWanted)
            rest = rest[taken.endIndex...]
            return taken
        }
        // Beyond this many the tag is refused anyway, and needs no table.
        while values.count <= 2 * FerryXMLReadingOptions.maximumAttributes {
            output += take(while: \.isXMLSpace)
            if rest.isEmpty { return true }
            let name: ArraySlice<UInt8> = take(while: \.isNameByte)
            guard name.isXMLName else { return false }
            output += take(while: \.isXMLSpace)
            var value: ArraySlice<UInt8> = []
            var quote = UInt8(ascii: "\"")
            if rest.first == UInt8(ascii: "=") {
                rest.removeFirst()
                output += take(while: \.isXMLSpace)
                if let opening = rest.first, opening.isQuote {
                    quote = rest.removeFirst()
                    value = take { $0 != opening }
                    guard rest.popFirst() != nil else { return false }
                } else {
                    value = take { !$0.isXMLSpace && !$0.isQuote }
                }
            } else if !isHTML(element) {
                return false
            }
            guard values.updateValue(value, forKey: name) != value else { continue }
            if output.last?.isXMLSpace == false { output.append(UInt8(ascii: " ")) }
            output += name + [UInt8(ascii: "="), quote]
            CharacterRepair.replacing.append(value, to: &output)
            output.append(quote)
        }
        output += rest
        return true
    }

    /// In `<a href=/news/>` the last slash belongs to the value, as it does in HTML.
    private static func endsInUnquotedValue(_ attributes: ArraySlice<UInt8>) -> Bool {
        let word: ArraySlice<UInt8> = attributes[
            (attributes.lastIndex { $0.isXMLSpace || $0.isQuote } ?? attributes.startIndex)...]
        return word.contains(UInt8(ascii: "=")) && word.dropLast().contains(UInt8(ascii: "/"))
    }

    private static func isHTML(_ name: some Collection<UInt8>) -> Bool {
        name.count <= 10 && html.contains(String(utf8: name.map(\.lowercased)))
    }
}
