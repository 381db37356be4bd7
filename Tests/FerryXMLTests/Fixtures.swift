import FerryTestSupport
import FerryXML
import Foundation
import Testing

enum Suites {
    static let root = ProcessInfo.processInfo.environment["FERRY_SUITES"].map { URL(fileURLWithPath: $0) }

    static func directory(_ name: String) throws -> URL { try #require(root).appendingPathComponent(name) }
}

extension Trait where Self == ConditionTrait {
    static var needsSuites: Self { .enabled(if: Suites.root != nil, "FERRY_SUITES is not set") }
}

/// Gives elements that are all at hand.
struct Feed<Element>: AsyncSequence, AsyncIteratorProtocol {
    private var rest: ArraySlice<Element>

    init(_ elements: some Sequence<Element>) { rest = Array(elements)[...] }

    func makeAsyncIterator() -> Self { self }
    mutating func next() async -> Element? { rest.popFirst() }
}

func chunks(_ bytes: some Sequence<UInt8>, size: Int) -> Feed<ArraySlice<UInt8>> {
    let bytes = Array(bytes)
    return Feed(stride(from: 0, to: bytes.count, by: size).map { bytes[$0..<min($0 + size, bytes.count)] })
}

func whole(_ text: String) -> Feed<[UInt8]> { Feed([Array(text.utf8)]) }

func events(_ source: Feed<ArraySlice<UInt8>>, options: FerryXMLReadingOptions = .init()) async throws
    -> [FerryXMLEvent]
{
    var all: [FerryXMLEvent] = []
    for try await event in FerryXMLEvents(source, options: options) { all.append(event) }
    return all
}

func failure(parsing text: String, options: FerryXMLReadingOptions = .init()) -> FerryXMLError? {
    #expect(throws: FerryXMLError.self) { try FerryXMLTree(parsing: Array(text.utf8), options: options) }
}

extension String {
    static func * (text: String, count: Int) -> String { String(repeating: text, count: count) }
}

/// Writes well-formed documents that use every kind of markup, and the characters that tempt a parser to cut wrongly.
struct DocumentGenerator {
    private var random: SeededGenerator
    private var hasDoctype = false

    init(seed: Int) { random = SeededGenerator(seed: UInt64(seed)) }

    mutating func document() -> String {
        hasDoctype = Bool.random(using: &random)
        let doctype = """
            <!DOCTYPE r [<!-- it's ]> --><!ENTITY e "x]>y"><!ENTITY m '<b k="&e;">&e;</b>'>
            <!ATTLIST c d CDATA "default"> ]>
            """
        return pick("", "<?xml version='1.0'?>", "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\r\n") + aside()
            + (hasDoctype ? doctype : "") + "<r xmlns:p='urn:p'>" + content(depth: 0) + "</r>" + pick("", "\n")
            + aside()
    }

    private mutating func pick(_ choices: String...) -> String { choices.randomElement(using: &random) ?? "" }

    private mutating func several(_ most: Int, _ make: (inout Self) -> String) -> String {
        (0..<Int.random(in: 0...most, using: &random)).map { _ in make(&self) }.joined()
    }

    private mutating func text() -> String {
        let entity = hasDoctype ? "&e;" : "7"
        return several(5) {
            $0.pick(
                "a", "12", " ", "\n", "\r\n", "\r", "\t", "é", "語", "😀", "&amp;", "&lt;", "&#13;", " >", "]", "!", "?",
                entity)
        }
    }

    private mutating func raw() -> String {
        several(4) { $0.pick("<a>", "'", "\"", "&", "]] ", "- ", "? ", " >", "é", "\r\n", "<! ", "</r>") }
    }

    private mutating func aside() -> String { pick("", "<!--\(raw())-->", "<?pi x\(raw())?>") }

    private mutating func content(depth: Int) -> String {
        several(depth == 0 ? 8 : 4) {
            switch Int.random(in: 0..<7, using: &$0.random) {
            case 0, 1: $0.text()
            case 2: $0.aside()
            case 3: $0.hasDoctype ? $0.pick("&m;", "<![CDATA[\($0.raw())]]>") : "<![CDATA[\($0.raw())]]>"
            default: depth < 3 ? $0.element(depth: depth + 1) : ""
            }
        }
    }

    private mutating func element(depth: Int) -> String {
        let name = pick("a", "a", "b", "c", "p:a", "ü")
        let tag =
            name + pick("", "", "", " xmlns='urn:d'", " xmlns=''", " xmlns:p='urn:q'") + pick("", " k=\"\(text())'\"")
            + pick("", "\n p:k = '\(text())\"'") + pick("", " n='1'", " n='2.5'") + pick("", " ")
        return pick("<\(tag)/>", "<\(tag)>\(content(depth: depth))</\(name)\(pick("", " "))>")
    }
}
