import FerryTestSupport
import FerryXML
import Foundation
import Testing

@Suite struct FaultTests {
    @Test(arguments: [
        ("<a>\n<b>\n</a>", FerryXMLError.Code.malformed, 3, "mismatch"),
        ("\n\n<?xml version='1.0'?>\n<a x='1' x='2'/>", .malformed, 4, "redefined"),
        ("<a>\r\n\rfish & chips</a>", .malformed, 3, "&amp;"),
        ("<a href='?x=1&y=2'/>", .malformed, 1, "&amp;"),
        ("<a>&nbsp;</a>", .malformed, 1, "nbsp"),
        ("<a>]]></a>", .malformed, 1, "]]>"),

        ("<a/>\n<b/>", .malformed, 2, "after the root"),
        ("<a/>x", .malformed, 1, "after the root"),
        ("<a x='1>\n<b/></a>", .malformed, 2, "'<'"),
        ("<a>\u{1B}[2J</a>", .malformed, 1, "control characters"),
        ("{\"a\": 1}", .malformed, 1, "not XML"),
        ("<!DOCTYPE a [<!ENTITY e '&e;'>]><a>&e;</a>", .malformed, 1, "itself"),
        ("", .truncated, 1, "before the root"),
        ("<", .truncated, 1, "inside a tag"),
        ("<?xml version='1.0'?>\n", .truncated, 2, "before the root"),
        ("<!DOCTYPE a>\n<!-- c -->\n<a", .truncated, 3, "inside a tag"),
        ("<!-- c -->x<", .malformed, 1, "but found text"),
        ("<!-- c -->text<a/>", .malformed, 1, "but found text"),
        ("<a>\n<b>text\nmore", .truncated, 3, "inside <b>"),
        ("<a>\n<!-- x\n", .truncated, 3, "inside a comment"),
        ("<a/><?pi", .truncated, 1, "inside a processing instruction"),
    ])
    func namesTheFaultAndItsLine(text: String, code: FerryXMLError.Code, line: Int, words: String) throws {
        let error = try #require(failure(parsing: text))
        #expect((error.code, error.line) == (code, line), "\(error)")
        #expect(error.message.contains(words))
    }

    @Test func givesTheColumn() {
        #expect(failure(parsing: "<a>\n  <b>é")?.column == 7)
        #expect(failure(parsing: "  <a>&;</a>")?.column == 7)
    }

    @Test func aStrayAmpersandIsReportedWithoutReadingOn() async {
        let (stream, input) = AsyncStream<Data>.makeStream()
        input.yield(Data(("<a>&" + "<b/>" * 1000).utf8))
        let error = await #expect(throws: FerryXMLError.self) { try await FerryXMLTree(reading: stream) }
        #expect(error?.code == .malformed)
        input.finish()
    }

    @Test func expandsInternalEntitiesAndDefaults() throws {
        let text = """
            <!DOCTYPE a [<?pi it's?><!ENTITY % p "<!ENTITY who 'you'>">%p;<!ENTITY hi "<b>hi &who;</b>">
            <!ENTITY lt "&#38;#60;"><!ATTLIST a kind (x|y) "x">]><a to="&who;">&hi;&hi;&lt;</a>
            """
        #expect(
            try FerryXMLTree(parsing: text).document.xml()
                == #"<a to="you" kind="x"><b>hi you</b><b>hi you</b>&lt;</a>"#)
    }

    @Test(arguments: [false, true]) func entitiesMayExpandFarBeyondTheInputWithinTheLimit(inAttribute: Bool) throws {
        let doctype = "<!DOCTYPE a [<!ENTITY e '\("x" * 1000)'><!ENTITY f '\("&e;" * 100)'>]>"
        let text = doctype + (inAttribute ? "<a b='\("&f;" * 30)'/>" : "<a>\("&f;" * 30)</a>")
        let expanded = "x" * 3_000_000
        let isWhole =
            try FerryXMLTree(parsing: text).root.xml()
            == (inAttribute ? "<a b=\"\(expanded)\"/>" : "<a>\(expanded)</a>")
        #expect(isWhole)
        var options = FerryXMLReadingOptions()
        options.maximumEntityBytes = 2_000_000
        #expect(failure(parsing: text, options: options)?.description.contains("maximumEntityBytes") == true)
    }

    @Test func defaultsMayExpandFarBeyondTheInputWithinTheLimit() throws {
        let text = "<!DOCTYPE a [<!ATTLIST b c CDATA '\("x" * 1000)'>]><a>\("<b/>" * 3000)</a>"
        #expect(try FerryXMLTree(parsing: text).root.xml().utf8.count == 3000 * 1009 + 7)
    }

    @Test func neverLoadsExternalEntitiesOrDTDs() throws {
        let directory = try TemporaryDirectory()
        let file = try directory.write("note.txt", "private")
        let dtd = try directory.write("a.dtd", "<!ENTITY e 'private'><!ATTLIST a loaded CDATA 'yes'>")
        for doctype in [
            "[<!ENTITY e SYSTEM '\(file)'>]", "SYSTEM '\(dtd)'", "[<!ENTITY % d SYSTEM '\(dtd)'>%d;]",
            "[<!ENTITY x SYSTEM '\(file)'><!ENTITY e '&x;'>]",
        ] {
            for root in ["<a>&e;</a>", "<a b='&e;'/>"] {
                let text = "<!DOCTYPE a \(doctype)>\(root)"
                if doctype.contains(file.lastPathComponent) {
                    #expect(failure(parsing: text)?.code == .externalEntity)
                } else {
                    #expect(try FerryXMLTree(parsing: text).root.xml().contains("&amp;e;"))
                }
                #expect(
                    try !FerryXMLTree(parsing: text, options: .init(isLenient: true)).root.xml().contains("private"))
            }
            #expect(try FerryXMLTree(parsing: "<!DOCTYPE a \(doctype)><a/>").root.xml() == "<a/>")
        }
    }

    static let nestedEntities =
        "<!ENTITY e0 '\("x" * 200)'>" + (1...12).map { "<!ENTITY e\($0) '\("&e\($0 - 1);" * 10)'>" }.joined()
    static let oversized: [String: String] = [
        "depth": "<a>" * 1025,
        "nested entities in text": "<!DOCTYPE a [\(nestedEntities)]><a>&e12;</a>",
        "nested entities in an attribute": "<!DOCTYPE a [\(nestedEntities)]><a b='&e12;'/>",
        "one entity many times": "<!DOCTYPE a [<!ENTITY e '\("x" * 100_000)'>]><a>\("&e;" * 1000)</a>",
        "a large default": "<!DOCTYPE a [<!ATTLIST b c CDATA '\("x" * 100_000)'>]><a>\("<b/>" * 1000)</a>",
        "many defaults": "<!DOCTYPE a [<!ATTLIST a\((0...1024).map { " a\($0) CDATA ''" }.joined())>]><a/>",
        "attributes": "<a\((0...1024).map { " a\($0)=''" }.joined())/>",
        "attributes without end": "<a" + (0..<5000).map { " a\($0)=''" }.joined(),
        "namespaces": (0..<600).map { "<a xmlns:a\($0)='u:a' xmlns:b\($0)='u:b'>" }.joined(),
        "names": "<a xmlns='u:\("x" * 100_000)'>" + (0..<200).map { "<a\($0)/>" }.joined(),
    ]

    @Test(arguments: oversized.keys.sorted()) func refusesWhatPassesALimit(name: String) throws {
        let error = failure(parsing: try #require(Self.oversized[name]))
        #expect(error?.code == .limitExceeded, "\(String(describing: error))")
        let lenient = failure(parsing: try #require(Self.oversized[name]) + ">", options: .init(isLenient: true))
        #expect(lenient?.code == .limitExceeded, "\(String(describing: lenient))")
    }

    @Test(arguments: ["<a>", "<a b='", "<a><!--", "<a><![CDATA[", "<a><?p ", "<a"], [false, true])
    func refusesALongTokenBeforeItEnds(opening: String, isLenient: Bool) {
        var options = FerryXMLReadingOptions(isLenient: isLenient)
        options.maximumTokenBytes = 20_000
        #expect(
            failure(parsing: opening + "x" * 30_000, options: options)?.description.contains("maximumTokenBytes")
                == true
        )
    }

    @Test func limitsATreeButNotAStreamOfSmallOnes() async throws {
        var options = FerryXMLReadingOptions()
        options.maximumTreeBytes = 1000
        let text = "<r>" + "<a>x</a>" * 500 + "</r>"
        #expect(failure(parsing: text, options: options)?.code == .limitExceeded)
        #expect(
            try await FerryXMLElements(named: "a", in: whole(text), options: options).reduce(0) { sum, _ in sum + 1 }
                == 500)
    }

    @Test func acceptsWhatIsLargeButWithinTheLimits() throws {
        let long = "x" * 11_000_000
        #expect(try FerryXMLTree(parsing: "<a><![CDATA[\(long)]]></a>").root.text.utf8.count == 11_000_000)
        var options = FerryXMLReadingOptions()
        (options.maximumDepth, options.maximumEntityBytes) = (20_000, 100_000)
        let deep = "<a>" * 20_000 + "x" + "</a>" * 20_000
        #expect(try FerryXMLTree(parsing: deep, options: options).root.xml() == deep)
        let entities = "<!DOCTYPE a [<!ENTITY e 'twelve chars'>]><a>\("<b>&e;</b>" * 10_000)</a>"
        #expect(try FerryXMLTree(parsing: entities, options: options).root.text.utf8.count == 120_000)
    }
}
