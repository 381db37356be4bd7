import Ferry
import FerryTestSupport
import Foundation
import Testing

@Suite struct ResponseMetadataTests {
    @Test func parsesParameters() {
        let value = ParameterizedValue(#" Text/HTML ;A=1 ;; b = "x;\"y\\" junk; flag; a=2; c="open"#)
        #expect(value.type == "text/html" && value["a"] == "1")
        #expect(value.parameters.map { "\($0.name)=\($0.value)" } == ["a=1", #"b=x;"y\"#, "flag=", "a=2", "c=open"])
    }

    @Test(
        arguments: [
            (#"<http://b/2>; rel="next""#, "http://b/2"),
            ("<http://b/1>; rel=prev, <http://b/2>;REL=Next", "http://b/2"),
            (#"<http://b/a,b;c>; rel="last next""#, "http://b/a,b;c"),
            (#"<http://b/1>; title="x, <http://b/3>; rel=next", <http://b/2>; rel=next"#, "http://b/2"),
            (##"<http://b/1>; rel=next; anchor="#part""##, nil), ("<http://b/1>; rel=nextish", nil),
            ("<http://b/1; rel=next", nil), (">; rel=next <", nil), ("", nil),
        ] as [(String, String?)])
    func findsALinkByItsRelation(value: String, target: String?) throws {
        #expect(try reply((), headers: ["Link": value]).link("next")?.absoluteString == target)
    }

    @Test func resolvesALinkAgainstTheResponsesURL() throws {
        let request = FerryRequest(url: try #require(URL(string: "https://a/x/list?page=1")))
        let response = FerryResponse(status: 200, headers: ["Link": "<?page=2>; rel=next"], body: (), request: request)
        #expect(response.link("next")?.absoluteString == "https://a/x/list?page=2")
    }

    @Test(
        arguments: [
            ("Text/HTML; Charset=\"UTF-8\"", "text/html", "utf-8"), ("a/b+json", "a/b+json", nil),
            ("a/b;charset=", "a/b", nil), ("a/b; charset='latin1'", "a/b", "latin1"), ("", nil, nil),
            ("html", nil, nil),
            ("a/b/c", nil, nil), ("a/b; x=\"; charset=no\"", "a/b", nil), ("a/b, a/b", "a/b", nil),
            ("a/b; charset=utf-8, a/b; charset=utf-8", "a/b", "utf-8"), ("a/b; x=\"1, c/d\"", "a/b", nil),
        ] as [(String, String?, String?)])
    func readsContentType(value: String, type: String?, charset: String?) throws {
        let response = try reply((), headers: ["Content-Type": value])
        #expect(response.mediaType == type && response.textEncodingName == charset)
    }

    @Test(
        arguments: [
            ("0", 0), ("5000000000", 5_000_000_000), ("5, 5", 5), ("5, 6", nil), ("-1", nil), ("+1", nil), ("", nil),
            ("99999999999999999999", nil),
        ] as [(String, Int64?)])
    func readsContentLength(value: String, length: Int64?) throws {
        #expect(try reply((), headers: ["Content-Length": value]).expectedLength == length)
        #expect(
            try reply((), headers: ["Content-Length": value, "Transfer-Encoding": "chunked"]).expectedLength == nil)
    }

    @Test(arguments: [
        ("Attachment; FILENAME=a.html", "a.html"), ("inline; filename= \"an example.html\"", "an example.html"),
        ("attachment; filename*= UTF-8''%e2%82%ac%20rates", "€ rates"), ("filename=bare.txt", "bare.txt"),
        ("attachment; filename=\"EURO\"; filename*=utf-8'en'%e2%82%ac", "€"),
        ("attachment; filename*=iso-8859-1''%A3.txt; filename=b", "£.txt"),
        ("attachment; filename*=utf-8''%FF; filename=b", "b"), ("attachment; filename*=x; filename=b", "b"),
        ("attachment; filename=\"报告.pdf\"", "报告.pdf"), ("attachment; filename=\"a;b\\\".txt\"", "a;b\".txt"),
        ("attachment; filename=\"50%25.txt\"", "50%25.txt"), ("attachment; filename=../../etc/passwd", "passwd"),
        ("attachment; filename=C:\\dir\\a.txt", "a.txt"), ("attachment; filename=\" . .bashrc. \"", "bashrc"),
        ("attachment; filename=..", "item"), ("attachment; filename=\"\"", "item"), ("attachment", "item"),
        ("attachment; filename*=utf-8''%00.%1Ba%0A%E2%80%AEb", "ab"), ("attachment; filename=a/\u{301}b", "\u{301}b"),
    ])
    func suggestsTheServersFileName(disposition: String, name: String) throws {
        #expect(try reply((), headers: ["Content-Disposition": disposition]).suggestedFilename == name)
    }

    @Test func readsAFileNameThatIsNotUTF8AsLatin1() throws {
        var headers = FerryHeaders()
        "Content-Disposition".withBytes { name in
            (Array("attachment; filename=caf".utf8) + [0xE9]).withUnsafeBytes {
                headers.appendChecked(name: name, value: $0)
            }
        }
        #expect(try reply((), headers: headers).suggestedFilename == "café")
    }

    @Test(arguments: [
        ("http://a.test/x/my%20file.zip?v=1#top", "my file.zip"), ("http://a.test", "download"),
        ("http://a.test/docs/", "docs"), ("http://a.test/..%2F..%2Fb", "b"), ("http://a.test/%2E%2E", "download"),
        ("http://a.test/caf%E9", "café"), ("data:text/plain,secret", "download"),
    ])
    func fallsBackToTheURL(address: String, name: String) throws {
        #expect(FerryResponse(status: 200, body: (), request: try sampleRequest(address)).suggestedFilename == name)
    }

    @Test func shortensALongNameButKeepsItsExtension() {
        let name = FileName.sanitized(String(repeating: "中", count: 500) + ".tar.gz")
        #expect(name == String(repeating: "中", count: 82) + ".tar.gz")
    }

    /// A download's journal is believed only if its name needs no change.
    @Test(arguments: [" ", ".", ". ", "\u{A0}"]) func aNameThatWasShortenedNeedsNoFurtherChange(gap: String) {
        let stem = String(repeating: "a", count: 255 - gap.utf8.count)
        #expect(FileName.sanitized(stem + gap + String(repeating: "b", count: 20)) == stem)
    }

    @Test func anyNameIsOneVisibleFile() throws {
        let folder = try TemporaryDirectory()
        var random = SeededGenerator(seed: 8)
        let bits = ["/", "\\", ".", "..", " ", "\0", "\n", "\u{301}", "a", String(repeating: "🚢", count: 40)]
        for _ in 0..<300 {
            let raw = (0..<8).compactMap { _ in bits.randomElement(using: &random) }.joined()
            guard let name = FileName.sanitized(raw) else { continue }
            #expect(FileName.sanitized(name) == name)
            try Data().write(to: folder.file(name))
            #expect(try folder.names() == [name] && name.utf8.first != UInt8(ascii: "."))
            try FileManager.default.removeItem(at: folder.file(name))
        }
    }
}
