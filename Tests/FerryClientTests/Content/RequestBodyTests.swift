import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct RequestBodyTests {
    @Test func encodesJSON() async throws {
        let encoder = JSONEncoder()
        encoder.outputFormatting = .sortedKeys
        let body = try FerryBody.json(["b": 2, "a": 1], using: encoder)
        #expect(try await body.wholeText() == #"{"a":1,"b":2}"#)
        #expect(body.mediaType == "application/json" && body.length == 13)
        #expect(throws: EncodingError.self) { try FerryBody.json(Double.nan) }
    }

    @Test(arguments: [
        ("http://a.test", "http://a.test?*"), ("http://a.test/p?", "http://a.test/p?*"),
        ("http://u@[::1]:8/p?x=%2f+#f", "http://u@[::1]:8/p?x=%2f+&*#f"),
    ])
    func addsFieldsToAQuery(base: String, expected: String) throws {
        let url = try #require(URL(string: base))
        let request = FerryRequest(url: url, query: ["a b": "c++ & é=#% ", "a b": ""], method: .put)
        let fields = "a%20b=c%2B%2B%20%26%20%C3%A9%3D%23%25%20&a%20b="
        #expect(request.url.absoluteString == expected.replacing("*", with: fields) && request.method == .put)
        #expect(FerryRequest(url: url, query: []).url == url)
    }

    @Test func encodesAFormAsBrowsersDo() async throws {
        let body = FerryBody.form(["a b": "1+1=2&", "": "", "a b": "*-._~é\n"])
        #expect(try await body.wholeText() == "a+b=1%2B1%3D2%26&=&a+b=*-._%7E%C3%A9%0A")
        #expect(body.mediaType == "application/x-www-form-urlencoded")
        #expect(FerryBody.form([:]).length == 0)
    }

    @Test func pythonReadsBackAnyForm() async throws {
        var random = SeededGenerator(seed: 4)
        let scalars = (0..<0x180).compactMap { Unicode.Scalar($0) } + ["中", "🚢"]
        func word() -> String {
            String(
                String.UnicodeScalarView(scalars.shuffled(using: &random).prefix(.random(in: 0...9, using: &random))))
        }
        let fields = (0..<100).map { _ in (word(), word()) }
        let script = "import json, sys, urllib.parse as p; print(json.dumps(p.parse_qsl(sys.stdin.read(), True, True)))"
        let output = try await python(script, input: try await FerryBody.form(fields).whole())
        #expect(try JSONDecoder().decode([[String]].self, from: output) == fields.map { [$0.0, $0.1] })
    }
}

@Suite struct MultipartTests {
    struct Part: Decodable, Equatable {
        var name: String
        var filename: String?
        var type: String?
        var identifier: String?
        var content: Data
    }

    func parse(_ body: FerryBody) async throws -> [Part] {
        let script = """
            import base64, email, email.policy, json, sys
            message = email.message_from_bytes(sys.stdin.buffer.read(), policy=email.policy.HTTP)
            assert not message.defects, message.defects
            print(json.dumps([{
                "name": part["content-disposition"].params["name"], "filename": part.get_filename(),
                "type": part["content-type"], "identifier": part["content-id"],
                "content": base64.b64encode(part.get_payload(decode=True)).decode(),
            } for part in message.iter_parts()]))
            """
        let content = try await body.whole()
        #expect(body.length == Int64(content.count))
        let head = Data("Content-Type: \(try #require(body.mediaType))\r\n\r\n".utf8)
        return try JSONDecoder().decode([Part].self, from: try await python(script, input: head + content))
    }

    @Test func pythonReadsBackEveryKindOfPart() async throws {
        let folder = try TemporaryDirectory()
        let binary = Data((0..<100_000).map { UInt8(truncatingIfNeeded: $0 &* 31) })
        var form = FerryMultipartForm()
        form.append("title", text: "Größe\r\n--\n")
        form.append("title", text: "")
        form.append("photo", file: try folder.write("港 1.JPG", binary))
        form.append("none", file: try folder.write("empty", ""), mediaType: "text/x-none")
        form.append("raw", data: binary, filename: "a.png", headers: ["Content-ID": "<1@a>"])
        form.append("meta", body: try .json([1]))
        form.append("own", data: Data([1]), headers: ["content-type": "a/b"])
        let body = try await FerryBody.multipart(form).prepared()
        let expected = [
            Part(name: "title", content: Data("Größe\r\n--\n".utf8)), Part(name: "title", content: Data()),
            Part(name: "photo", filename: "港 1.JPG", type: "image/jpeg", content: binary),
            Part(name: "none", filename: "empty", type: "text/x-none", content: Data()),
            Part(name: "raw", filename: "a.png", type: "image/png", identifier: "<1@a>", content: binary),
            Part(name: "meta", type: "application/json", content: Data("[1]".utf8)),
            Part(name: "own", type: "a/b", content: Data([1])),
        ]
        #expect(try await parse(body) == expected)
        #expect(body.isReplayable)
        #expect(try await body.whole() == body.whole())
        withExtendedLifetime(folder) {}
    }

    @Test func namesCannotBreakOutOfTheirHeader() async throws {
        var form = FerryMultipartForm()
        form.append("a\"\u{301}; x=\"\nb\r\nc\r", data: Data(), filename: "q\"\r\nContent-ID: 1\n\0")
        let part = try #require(try await parse(.multipart(form)).first)
        #expect(part.name == "a%22\u{301}; x=%22%0D%0Ab%0D%0Ac%0D%0A")
        #expect(part.filename == "q%22%0D%0AContent-ID: 1%0A%00" && part.identifier == nil)
    }

    @Test func aBadHeaderOrMissingFileFailsBeforeSending() async throws {
        var forms = Array(repeating: FerryMultipartForm(), count: 3)
        forms[0].append("a", text: "", mediaType: "a/b\r\nX: 1")
        forms[1].append("a", text: "", headers: ["Bad Name": "1"])
        forms[2].append("a", file: try TemporaryDirectory().file("missing"))
        for (form, code) in zip(forms, [FerryError.Code.invalidHeader, .invalidHeader, .cannotReadFile]) {
            _ = try await failure(code) { try await FerryBody.multipart(form).prepared() }
            _ = try await failure(code) { try await FerryBody.multipart(form).whole() }
        }
    }

    @Test func aOneShotPartMakesTheFormOneShot() async throws {
        var form = FerryMultipartForm()
        form.append("log", body: .stream(FerryBody.text("streamed")), filename: "a.txt")
        let body = try await FerryBody.multipart(form).prepared()
        #expect(body.length == nil && !body.isReplayable)
        #expect(try await body.wholeText().contains("Content-Type: text/plain\r\n\r\nstreamed\r\n--"))
        _ = try await failure(.bodyAlreadyRead) { try await body.prepared() }
    }

    @Test func absurdLengthsDoNotOverflow() async throws {
        var form = FerryMultipartForm()
        form.append("a", body: .stream(FerryBody.empty, length: .max))
        _ = try await failure(.bodyLengthMismatch) { try await FerryBody.multipart(form).prepared().whole() }
    }

    @Test func manyFilesNeedFewDescriptorsAndKeepTheirLengths() async throws {
        let folder = try TemporaryDirectory()
        var form = FerryMultipartForm()
        for number in 0..<100 { form.append("file", file: try folder.write("\(number)", "n\(number)")) }
        let body = try await FerryBody.multipart(form).prepared()
        try await eventually {
            try TestProcess.openDescriptors().values.count { $0.hasPrefix(folder.path + "/") } == 32
        }
        #expect(try await parse(body).map(\.content) == (0..<100).map { Data("n\($0)".utf8) })
        try folder.write("99", "now longer")
        _ = try await failure(.bodyLengthMismatch) { try await body.whole() }
        withExtendedLifetime(folder) {}
    }

    @Test func streamsALargeFileInChunks() async throws {
        let folder = try TemporaryDirectory()
        var form = FerryMultipartForm()
        form.append("file", file: try folder.write("large", Data(count: 3 << 20)))
        let body = try await FerryBody.multipart(form).prepared()
        let sizes = try await body.reduce(into: [Int]()) { $0.append($1.count) }
        #expect(sizes.max() == 512 << 10 && Int64(sizes.reduce(0, +)) == body.length)
        withExtendedLifetime(folder) {}
    }

    @Test func eachBodyHasItsOwnBoundary() {
        let form = FerryMultipartForm()
        #expect(FerryBody.multipart(form).mediaType != FerryBody.multipart(form).mediaType)
    }
}
