import FerryTestSupport
import FerryXML
import Foundation
import Testing

@Suite struct TreeTests {
    let text = """
        <!--top--><feed xmlns="urn:a" xmlns:m="urn:m"><entry id="1" m:id="2">a<![CDATA[b]]>c<title>T</title>\
        <m:title>M</m:title></entry><m:group><m:title>G</m:title></m:group></feed>
        """

    @Test func navigates() throws {
        let tree = try FerryXMLTree(parsing: text)
        let entry = try #require(tree.root.child(named: "entry"))
        #expect(tree.document.children.map(\.kind) == [.comment, .element])
        #expect(entry.parent == tree.root && tree.root.parent == tree.document && tree.document.parent == nil)
        #expect(entry.children.map(\.text) == ["abc", "T", "M"])
        #expect(entry.text == "abcTM")
        #expect(entry.attributes.map { "\($0.name)=\($0.value)" } == ["id=1", "m:id=2"])
        #expect(entry.namespaces == ["": "urn:a", "m": "urn:m"])
        #expect(try entry != FerryXMLTree(parsing: text).root.child(named: "entry"))
    }

    @Test(arguments: [("title", "TG"), ("m:title", "MG"), ("{urn:a}title", "T"), ("*:title", "TMG"), ("{}title", "")])
    func findsByName(name: String, expected: String) throws {
        #expect(try FerryXMLTree(parsing: text).root.descendants(named: name).map(\.text).joined() == expected)
    }

    @Test func aNodeOutlivesItsTreeAndCrossesTasks() async throws {
        let node = try await Task.detached { [text] in
            try FerryXMLTree(parsing: text).root.descendants(named: "title")[0]
        }
        .value
        #expect(node.parent?[attribute: "id"] == "1")
        #expect(node.xml() == #"<title xmlns="urn:a" xmlns:m="urn:m">T</title>"#)
    }

    @Test func layoutsLeaveMixedContentAlone() throws {
        let root = try FerryXMLTree(
            parsing: "<a>\n\t<b><c/></b>\n<p><i>x</i> <i>y\nz</i></p><q xml:space='preserve'>\n<c/></q></a>"
        ).root
        #expect(
            root.xml(.indented)
                == "<a>\n  <b>\n    <c/>\n  </b>\n  <p><i>x</i> <i>y\nz</i></p>\n  <q xml:space=\"preserve\">\n<c/></q>\n</a>"
        )
        #expect(
            root.xml(.singleLine)
                == #"<a><b><c/></b><p><i>x</i> <i>y&#10;z</i></p><q xml:space="preserve">&#10;<c/></q></a>"#)
    }

    @Test func escapesWhatAParserOrATerminalWouldActOn() throws {
        let text = #"<a b="&#9;&#10;&quot;&lt;">&#13;]]&gt;&amp;&#155;£</a>"#
        #expect(try FerryXMLTree(parsing: text).root.xml() == text)
    }

    @Test(arguments: 0..<100) func writingAndReadingGivesTheSameTree(seed: Int) throws {
        var generator = DocumentGenerator(seed: seed)
        let first = try FerryXMLTree(parsing: generator.document()).document
        let second = try FerryXMLTree(parsing: first.xml()).document
        #expect(second.xml() == first.xml())
        #expect(try first.xquery("deep-equal(., $copy)", variables: ["copy": FerryXMLValue(second)]).boolean)
        let copied = try first.xquery("<w xmlns='urn:w' xmlns:p='urn:w'>{*}</w>").xml()
        let copy = try FerryXMLValue(FerryXMLTree(parsing: copied).root.children)
        #expect(try first.xquery("deep-equal(*, $copy)", variables: ["copy": copy]).boolean)
    }

    @Test func expatReadsOurOutputAsItReadsTheOriginal() async throws {
        let script = """
            import json, sys, xml.etree.ElementTree as tree
            def shape(text):
                builder = tree.TreeBuilder(insert_comments=True, insert_pis=True)
                root = tree.fromstring(text, tree.XMLParser(target=builder))
                return [(node.tag, node.attrib, node.text, node.tail, len(node)) for node in root.iter()]
            pairs = json.load(sys.stdin)
            print(len(pairs), [pair for pair in pairs if shape(pair[0]) != shape(pair[1])])
            """
        let pairs = try (0..<200).map { seed in
            var generator = DocumentGenerator(seed: seed)
            let text = generator.document()
            return [text, try FerryXMLTree(parsing: text).document.xml()]
        }
        let result = try await ChildProcess.run("/usr/bin/python3", ["-c", script], input: JSONEncoder().encode(pairs))
        #expect(try result.checked().output == "200 []\n")
    }
}
