import FerryBytes

/// Closures that are called for elements by name while a document is parsed.
///
/// ```swift
/// var handlers = FerryXMLHandlers()
/// handlers.onStart(of: "enclosure") { tag in audio = tag[attribute: "url"] }
/// handlers.onEnd(of: "title") { _, text in titles.append(text) }
/// try await handlers.parse(response.body)
/// ```
///
/// Names are written as for ``FerryXMLTree/Node/child(named:)``. Handlers run on the caller's actor, in the order in
/// which they were added, and the parser waits for each. An error from one ends the parse.
public struct FerryXMLHandlers {
    private typealias EndHandler = (FerryXMLStartTag, String) async throws -> Void

    private struct OpenElement {
        let tag: FerryXMLStartTag
        let endHandlers: [EndHandler]
        /// Where its text starts among all that is being gathered.
        let textStart: Int
    }

    private var starts: [(pattern: NamePattern, handler: (FerryXMLStartTag) async throws -> Void)] = []
    private var ends: [(pattern: NamePattern, handler: EndHandler)] = []

    /// Makes an empty set of handlers.
    public init() {}

    /// Calls `handler` with the name and attributes as each element called `name` starts.
    public mutating func onStart(of name: String, _ handler: @escaping (_ tag: FerryXMLStartTag) async throws -> Void) {
        starts.append((NamePattern(name), handler))
    }

    /// Calls `handler` as each element called `name` ends, with all the text and CDATA inside it at any depth.
    ///
    /// The text may be as long as ``FerryXMLReadingOptions/maximumTokenBytes``.
    public mutating func onEnd(
        of name: String, _ handler: @escaping (_ tag: FerryXMLStartTag, _ text: String) async throws -> Void
    ) {
        ends.append((NamePattern(name), handler))
    }

    /// Parses a document to its end, calling the handlers as its bytes arrive.
    @inlinable
    public func parse<Source: AsyncSequence>(
        _ source: Source, options: FerryXMLReadingOptions = FerryXMLReadingOptions()
    )
        async throws where Source.Element: FerryByteChunk
    {
        try await parse(input: ChunkPuller(source), options: options)
    }

    @usableFromInline
    func parse(input: ChunkPuller, options: FerryXMLReadingOptions) async throws {
        let events = EventReader(input, options: options)
        var open: [OpenElement] = []
        var gathered: [UInt8] = []
        var gathererCount: Int = 0
        while true {
            var event: FerryXMLEvent? = events.take()
            if event == nil { event = try await events.refill() }
            switch event {
            case nil: return
            case .startElement(let tag):
                let parent: FerryXMLName? = open.last?.tag.name
                for start in starts where start.pattern.matches(element: tag.name, in: parent) {
                    try await start.handler(tag)
                }
                let handlers: [EndHandler] = ends.compactMap {
                    $0.pattern.matches(element: tag.name, in: parent) ? $0.handler : nil
                }
                open.append(OpenElement(tag: tag, endHandlers: handlers, textStart: gathered.count))
                if !handlers.isEmpty { gathererCount += 1 }
            case .endElement:
                guard let element = open.popLast(), !element.endHandlers.isEmpty else { continue }
                let text = String(utf8: gathered[element.textStart...])
                gathererCount -= 1
                if gathererCount == 0 { gathered.removeAll(keepingCapacity: true) }
                for handler: EndHandler in element.endHandlers { try await handler(element.tag, text) }
            case .text(let text) where gathererCount > 0, .cdata(let text) where gathererCount > 0:
                gathered += text.utf8
                guard gathered.count <= options.tokenLimit else {
                    throw FerryXMLError.tokenTooLong(options.tokenLimit).at(events.position)
                }
            default: continue
            }
        }
    }
}
