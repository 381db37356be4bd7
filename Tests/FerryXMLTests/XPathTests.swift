import FerryTestSupport
import FerryXML
import Foundation
import Testing

@Suite struct XPathTests {
    let tree: FerryXMLTree

    init() throws {
        tree = try FerryXMLTree(
            parsing: """
                <!DOCTYPE r [<!ATTLIST b key ID #IMPLIED>]><r xml:lang="en-GB"><b key="x" n="1">one</b><b n="2">two</b>\
                <g xmlns:p="urn:p"><b n="3">three</b><p:b>four</p:b><b xmlns="urn:d">five</b></g><div>6</div></r>
                """)
    }

    @Test(arguments: [
        ("//b[2]", "two"), ("(//b)[3]", "three"), ("count(//b[1])", "2"), ("count(//b[last()])", "2"),
        ("//p:b", "four"),
        ("count(//*:b)", "5"), ("//b[@n=3]/preceding::b[1]", "two"), ("id('y x')", "one"), ("r/div div 4", "1.5"),
        ("count(//b[lang('EN')])", "3"), ("1 div 0", "Infinity"), ("0 div 0", "NaN"), ("-0", "0"), ("-5 mod 2", "-1"),
        ("1000000 * 1000000 * 1000000 * 1000", "1000000000000000000000"), ("1 div 10000000", "0.0000001"),
        ("0.1 + 0.2", "0.30000000000000004"), ("number('1e3')", "NaN"), ("number(' -.5 ')", "-0.5"),
        ("round(-2.5)", "-2"), ("round(0.49999999999999994)", "0"), ("substring('12345', 1.5, 2.6)", "234"),
        ("substring('12345', -1 div 0, 1 div 0)", ""), ("substring('12345', -42, 1 div 0)", "12345"),
        ("string-length('e\u{301}😀')", "3"), ("'e\u{301}' = 'é'", "false"),
        ("translate('--aaa--', 'abc-', 'ABC')", "AAA"),
        ("3 > 2 > 1", "false"), ("'a' < 'b'", "false"), ("//none = false()", "true"), ("//@n != //@n", "true"),
        ("sum(//@n)", "6"), ("name(//g/namespace::*[. = 'urn:p'])", "p"), ("name(//g/namespace::p/..)", "g"),
        ("count(//@n/following::b)", "2"), ("'&amp;'", "&amp;"), ("concat(1, true(), //b)", "1trueone"),
    ])
    func evaluates(expression: String, expected: String) throws {
        #expect(try tree.document.xpath(expression).string == expected)
    }

    @Test func resultsHaveTheirKinds() throws {
        let results = try ["//b", "count(//b)", "name(/*)", "//b = 'two'"].map { try tree.document.xpath($0) }
        #expect(results.map(\.kind) == [.nodes, .number, .string, .boolean])
        #expect(results[0].nodes.count == 3 && results[1].number == 3 && results[2].string == "r" && results[3].boolean)
    }

    @Test func takesVariablesNamespacesAndAnyContext() throws {
        let attribute = try #require(tree.root.xpath("//@n[. > $least]", variables: ["least": 2]).nodes.first)
        #expect(try attribute.xpath("../following-sibling::p:*").string == "four")
        #expect(try attribute.xquery("data(.) + 1").number == 4)
        #expect(try tree.root.xpath("b[. = $text]", variables: ["text": "' or '1'='1"]).nodes.isEmpty)
        #expect(
            try tree.root.xpath("$all[1]", variables: ["all": FerryXMLValue(tree.root.children.reversed())]).string
                == "one")
        #expect(try tree.root.xpath("//p:b", namespaces: ["p": "urn:d"]).string == "five")
        #expect(try tree.root.xpath("//b", namespaces: ["": "urn:d"]).string == "five")
    }

    @Test(arguments: [
        "", "//", "b[", "b]", "1 +", "@", "'open", "q:b", "$missing", "nothing()", "count()", "sum(b, 1)", "1, 2", "()",
        "upper-case('a')", "sideways::b", "b/(c)", "1e3", "for $b in b return $b", "b OR b",
    ])
    func refusesWhatIsNotXPath(expression: String) {
        #expect(#expect(throws: FerryXMLQueryError.self) { try tree.root.xpath(expression) }?.code == .invalidQuery)
    }

    @Test(arguments: ["count(1)", "1 | b", "'a'/b", "1[1]", "name('a')"]) func refusesValuesAsNodes(expression: String)
    {
        #expect(#expect(throws: FerryXMLQueryError.self) { try tree.root.xpath(expression) }?.code == .evaluationFailed)
    }

    @Test func anErrorGivesItsPlace() {
        let error = #expect(throws: FerryXMLQueryError.self) { try FerryXPath("//a[\n  @b = ]") }
        #expect(error?.description == "Expected an expression, but found ']' (line 2, column 8 of the query; XPST0003)")
    }

    /// libxml2's XPath shares no code with ours. It is given each tree as we write it, so that text nodes agree.
    @Test(arguments: 0..<30) func agreesWithXmllint(seed: Int) async throws {
        var generator = DocumentGenerator(seed: seed)
        var paths = PathGenerator(random: SeededGenerator(seed: UInt64(seed)))
        // Nothing stands beside the root, which libxml2 would leave off the preceding axis.
        let document = try FerryXMLTree(parsing: FerryXMLTree(parsing: generator.document()).root.xml()).document
        let probes = (0..<40).map { _ in
            let path = paths.path(depth: 0)
            // Only named nodes count for the last one, since xmllint 2.15 sorts trailing text too early.
            return "count(\(path)), ' ', name((\(path))[name()][last()]), ' ', normalize-space(\(path)), '¦'"
        }
        let expression = "concat(\(probes.joined(separator: ", ")))"
        let result = try await ChildProcess.run(
            "xmllint", ["--xpath", expression, "-"], input: Data(document.xml().utf8))
        let theirs = try result.checked().output.unicodeScalars.split(separator: "¦").map(String.init)
        let ours = try document.xpath(expression).string.unicodeScalars.split(separator: "¦").map(String.init)
        try #require(ours.count == probes.count && theirs.count >= probes.count)
        for index in probes.indices { #expect(ours[index] == theirs[index], "\(probes[index]) in \(document)") }
    }
}

private struct PathGenerator {
    var random: SeededGenerator

    private mutating func pick(_ choices: String...) -> String { choices.randomElement(using: &random) ?? "" }

    mutating func path(depth: Int) -> String {
        let steps = (0..<Int.random(in: 1...2, using: &random)).map { _ in step(depth: depth) }
        // Attributes come last: libxml2 leaves an element's children off the following axis of its attributes.
        let path = (depth == 0 ? pick("//", "/r/", "/r//") : "") + steps.joined(separator: pick("/", "//"))
        return path + pick("", "", "", "/@*", "/@n", " | //c")
    }

    private mutating func step(depth: Int) -> String {
        let axis = pick(
            "", "", "", "descendant::", "descendant-or-self::", "parent::", "ancestor::", "ancestor-or-self::",
            "self::",
            "following::", "following-sibling::", "preceding::", "preceding-sibling::")
        let test = pick("*", "*", "node()", "node()", "a", "b", "text()", "comment()", "processing-instruction('pi')")
        guard depth < 2 else { return axis + test }
        let predicate = pick(
            "1", "2", "last()", "position() mod 2 = 0", "@n > 1", "not(@k)", "@n = ../*/@n", "count(*)",
            "contains(., 'a')",
            "string-length() < 4", "(\(path(depth: depth + 1))) = true()", path(depth: depth + 1))
        return axis + test + pick("", "[\(predicate)]", "[\(predicate)][1]")
    }
}
