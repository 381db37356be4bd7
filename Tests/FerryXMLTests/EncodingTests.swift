import FerryTestSupport
import FerryXML
import Foundation
import Testing

@Suite struct EncodingTests {
    private func text(of bytes: some Sequence<UInt8>, charset: String? = nil) async throws -> String {
        try await FerryXMLTree(reading: chunks(bytes, size: 1), options: FerryXMLReadingOptions(charset: charset)).root
            .text
    }

    @Test(arguments: [
        ("windows-1251", "Привет"), ("KOI8-R", "Привет"), ("ISO-8859-15", "5 €"), ("Shift_JIS", "表示"), ("EUC-KR", "한국"),
        ("Big5", "中文"), ("GB2312", "中文"), ("ISO-2022-JP", "日本語"), ("UTF-16", "😀"), ("UTF-16BE", "😀"), ("UTF-32", "😀"),
        ("windows-1258", "Viê"),
    ])
    func readsWhatPythonWrites(encoding: String, sample: String) async throws {
        let script = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().decode().encode(sys.argv[1]))"
        // Without a byte order mark, UTF-16 is known only by a declaration at the very start.
        let start = encoding == "UTF-16BE" ? "" : "\r\n"
        let document = "\(start)<?xml version='1.0' encoding='\(encoding)'?>\r\n<a>\(sample)\r\n</a>"
        let result = try await ChildProcess.run(
            "/usr/bin/python3", ["-c", script, encoding], input: Data(document.utf8))
        #expect(try await text(of: result.checked().outputData) == sample + "\n")
    }

    @Test func theMarkOverrulesTheCharsetWhichOverrulesTheDeclaration() async throws {
        let document = Array("<?xml version='1.0' encoding='koi8-r'?><a>é</a>".utf8)
        #expect(try await text(of: document) == "ц╘")
        #expect(try await text(of: document, charset: "windows-1252") == "Ã©")
        #expect(try await text(of: [0xEF, 0xBB, 0xBF] + document, charset: "windows-1252") == "é")
        #expect(try FerryXMLTree(parsing: String(decoding: document, as: UTF8.self)).root.text == "é")
    }

    @Test func readsLatin1AsTheWebDoes() async throws {
        #expect(try await text(of: "<a>".utf8 + [0x93, 0xE9, 0x81] + "</a>".utf8, charset: "ISO-8859-1") == "“é\u{81}")
    }

    @Test func readsALabelThatOnlyTheWebKnows() async throws {
        #expect(
            try await text(of: "<?xml version='1.0' encoding='gb_2312-80'?><a>".utf8 + [0xD2, 0xBB] + "</a>".utf8)
                == "一")
    }

    @Test func replacesInvalidBytesOnRequest() async throws {
        var options = FerryXMLReadingOptions()
        options.replacesInvalidBytes = true
        let source = chunks("<a>é".utf8 + [0xE2, 0x82] + "</a>".utf8, size: 1)
        #expect(try await FerryXMLTree(reading: source, options: options).root.text == "é\u{FFFD}")
    }

    @Test func readsUTF8ThatCallsItselfUTF16() async throws {
        #expect(try await text(of: "<?xml version='1.0' encoding='utf-16'?><a>é</a>".utf8) == "é")
    }

    @Test func strictReadingRefusesABlankLineBeforeTheDeclaration() throws {
        var options = FerryXMLReadingOptions()
        options.allowsLeadingWhitespace = false
        #expect(
            failure(parsing: "\n<?xml version='1.0'?><a/>", options: options)?.message.contains("white space") == true)
        #expect(try FerryXMLTree(parsing: "\n<?xml-stylesheet x?><a/>", options: options).root.xml() == "<a/>")
    }

    @Test(arguments: [(nil, "UTF-8"), ("euc-kr", "euc-kr")] as [(String?, String)])
    func reportsBytesThatTheEncodingForbids(charset: String?, named: String) async {
        let error = await #expect(throws: FerryXMLError.self) {
            try await text(of: "<a>\n\n".utf8 + [0xFF, 0xFF] + "</a>".utf8, charset: charset)
        }
        #expect(error?.code == .invalidEncoding && error?.line == 3 && error?.message.contains(named) == true)
    }

    @Test(arguments: ["klingon", "latin2//IGNORE"]) func refusesAnUnknownEncodingByName(label: String) {
        let error = failure(parsing: "<?xml version='1.0' encoding='\(label)'?><a/>")
        #expect(error?.code == .unsupportedEncoding && error?.message.contains(label.lowercased()) == true)
    }

    /// Python decodes each feed by the encoding that its name or its comment gives, and parses the text with expat.
    @Test(.needsSuites) func readsEveryFeedOfTheEncodingSuite() async throws {
        let script = #"""
            import json, pathlib, re, sys, xml.etree.ElementTree as tree
            feeds = {}
            for path in pathlib.Path(sys.argv[1]).iterdir():
                data = path.read_bytes()
                plain = data.replace(b"\0", b"").decode("latin-1")
                header = re.search(r"Header:.*charset *= *(\S+)", plain)
                named = re.search(r"encoding == '(.*?)'", plain) or header or re.search(r'encoding="(.*?)"', plain)
                text = data.decode(named[1]).lstrip("\ufeff")
                feeds[path.name] = {"text": "".join(tree.fromstring(text).itertext())}
                if header:
                    feeds[path.name]["charset"] = header[1]
            print(json.dumps(feeds))
            """#
        let directory = try Suites.directory("feedparser-encoding/feeds")
        let output = try await ChildProcess.run("/usr/bin/python3", ["-c", script, directory.path]).checked().outputData
        let feeds = try JSONDecoder().decode([String: [String: String]].self, from: output)
        #expect(feeds.count == 37)
        for (name, feed) in feeds {
            let bytes = try Data(contentsOf: directory.appendingPathComponent(name))
            #expect(try await text(of: bytes, charset: feed["charset"]) == feed["text"], "\(name)")
        }
    }
}
