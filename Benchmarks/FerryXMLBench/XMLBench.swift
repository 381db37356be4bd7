import CFerryHeap
import FerryBenchSupport
import FerryXML
import Foundation
import FoundationXML

/// Reads a catalogue of books in one way, and prints the seconds, the peak memory, the count and a checksum.
@main
enum XMLBench {
    static func main() async throws {
        guard CommandLine.arguments.count == 3, let run = modes[CommandLine.arguments[1]] else {
            print("Usage: FerryXMLBench \(modes.keys.sorted().joined(separator: "|")) FILE")
            exit(2)
        }
        let start: ContinuousClock.Instant = .now
        let check: Check = try await run(CommandLine.arguments[2])
        let figures: [String: Double?] = [
            "seconds": (.now - start) / .seconds(1), "peak_kib": peakKibibytes().map { Double($0) },
        ]
        let report: [String: Double?] = figures.merging(try check().report) { $1 }
        print(String(decoding: try JSONEncoder().encode(report), as: UTF8.self))
    }

    /// Runs after the time and memory have been taken.
    private typealias Check = () throws -> Tally

    private static let modes: [String: @Sendable (String) async throws -> Check] = [
        "idle": { _ in { Tally() } },
        "ferry-events": { path in
            var tally = Tally()
            for try await event in FerryXMLEvents(try FileChunks(path)) { tally.add(event) }
            return { tally }
        },
        "foundation-events": { try foundationEvents($0, processesNamespaces: false) },
        "foundation-namespaces": { try foundationEvents($0, processesNamespaces: true) },
        "ferry-elements": { path in
            var tally = Tally()
            for try await book in FerryXMLElements(named: "book", in: try FileChunks(path)) { tally.add(book) }
            return { tally }
        },
        "ferry-decode": { path in
            var tally = Tally()
            for try await element in FerryXMLElements(named: "book", in: try FileChunks(path)) {
                let book: Book = try element.decode()
                tally.add(id: book.id, title: book.title)
            }
            return { tally }
        },
        "ferry-tree": { path in
            let tree = try await FerryXMLTree(reading: FileChunks(path))
            return { tree.root.children(named: "book").reduce(into: Tally()) { $0.add($1) } }
        },
        "foundation-tree": { path in
            let document = try XMLDocument(contentsOf: URL(filePath: path))
            return {
                (document.rootElement()?.elements(forName: "book") ?? []).reduce(into: Tally()) {
                    $0.add(
                        id: $1.attribute(forName: "id")?.stringValue,
                        title: $1.elements(forName: "title").first?.stringValue)
                }
            }
        },
        "ferry-heap": { path in
            let chunks = try FileChunks(path, size: 4096)
            let idle: Int = ferry_live_heap()
            var tally = Tally()
            for try await event in FerryXMLEvents(chunks) {
                tally.add(event)
                tally.heapBytes = max(tally.heapBytes, ferry_live_heap() - idle)
            }
            return { tally }
        },
    ]

    private static func foundationEvents(_ path: String, processesNamespaces: Bool) throws -> Check {
        guard let stream = InputStream(fileAtPath: path) else { throw POSIXError(.ENOENT) }
        let (parser, delegate): (XMLParser, Delegate) = (XMLParser(stream: stream), Delegate())
        (parser.delegate, parser.shouldProcessNamespaces) = (delegate, processesNamespaces)
        guard parser.parse() else { throw parser.parserError ?? POSIXError(.EINVAL) }
        return { delegate.tally }
    }
}

private struct Book: Decodable {
    let id: String
    let title: String
    let author: [String]
    let genre: String
    let price: Double
    let published: Date
    let description: String
}

/// Counts books, and the bytes of their identifiers and titles.
private struct Tally {
    private var count: Int = 0
    private var checksum: Int = 0
    private var isInTitle: Bool = false
    var heapBytes: Int = 0

    var report: [String: Double?] {
        ["count": Double(count), "checksum": Double(checksum), "heap_bytes": Double(heapBytes)]
    }

    mutating func add(id: String?, title: String?) {
        count += 1
        checksum += (id?.utf8.count ?? 0) + (title?.utf8.count ?? 0)
    }

    mutating func add(_ book: FerryXMLTree.Node) {
        add(id: book[attribute: "id"], title: book.child(named: "title")?.text)
    }

    mutating func add(_ event: FerryXMLEvent) {
        switch event {
        case .startElement(let tag): start(tag.name.localName, id: tag[attribute: "id"])
        case .endElement: end()
        case .text(let text): add(text: text)
        default: break
        }
    }

    mutating func start(_ name: String, id: @autoclosure () -> String?) {
        if name == "book" { add(id: id(), title: nil) }
        isInTitle = name == "title"
    }

    mutating func end() { isInTitle = false }
    mutating func add(text: String) { checksum += isInTitle ? text.utf8.count : 0 }
}

private final class Delegate: NSObject, XMLParserDelegate {
    private(set) var tally = Tally()

    func parser(
        _ parser: XMLParser, didStartElement name: String, namespaceURI: String?, qualifiedName: String?,
        attributes: [String: String]
    ) {
        tally.start(name, id: attributes["id"])
    }

    func parser(_ parser: XMLParser, didEndElement name: String, namespaceURI: String?, qualifiedName: String?) {
        tally.end()
    }

    func parser(_ parser: XMLParser, foundCharacters text: String) { tally.add(text: text) }
}
