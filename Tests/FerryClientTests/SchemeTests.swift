import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

struct SchemeTests {
    private let files = makeSession { $0.schemes["file"] = FerryFileTransport() }

    @Test func loadsAFileWithItsTypeAndLength() async throws {
        let folder = try TemporaryDirectory()
        let content = try await FerryBody.generated(1_200_000).collect(upTo: .max)
        let file = try folder.write("ä b#1.json", content)
        let response = try await files.data(from: file)
        #expect(response.body == content)
        #expect(response.mediaType == "application/json")
        let head = try await files.data(for: FerryRequest(url: file, method: .head))
        #expect(head.body.isEmpty && head.expectedLength == 1_200_000)
    }

    @Test func loadsAFileThatStatesNoLength() async throws {
        #expect(try await files.data(from: url("file:///proc/self/status")).text().hasPrefix("Name:"))
    }

    @Test func refusesWhatIsNotALocalRegularFile() async throws {
        let folder = try TemporaryDirectory()
        #expect(mkfifo(folder.file("pipe").path, 0o600) == 0)
        let file = try folder.write("a", "text")
        let cases: [(URL, FerryError.Code, String)] = [
            (folder.file("missing"), .cannotReadFile, "No such file"), (folder.url, .cannotReadFile, "folder"),
            (folder.file("pipe"), .cannotReadFile, "pipe"), (try url("file://tmp\(file.path)"), .invalidURL, "host"),
            (try url("file://\(file.path)%00.png"), .invalidURL, "not a file URL"),
        ]
        for (place, code, words) in cases {
            let error = try await requireFailure { try await files.data(from: place) }
            #expect(error.code == code && error.message.contains(words), "\(error)")
        }
        let put = FerryRequest(url: file, method: .put, body: .text("other"))
        #expect(try await requireFailure { try await files.data(for: put) }.code == .invalidRequest)
    }

    @Test(arguments: ["file", "FILE"]) func filesAreOffByDefaultAndReachNoTransport(scheme: String) async throws {
        let (folder, stub) = (try TemporaryDirectory(), FerryStubTransport())
        let file = try folder.write("a", "secret")
        let session = makeSession(stub)
        let error = try await requireFailure { try await session.data(from: url("\(scheme)://\(file.path)")) }
        #expect(error.code == .unsupportedScheme)
        #expect(stub.requests.isEmpty)
        #expect(error.message.hasSuffix(#"configuration.schemes["file"] = FerryFileTransport()"#))
    }

    @Test func aRedirectNeverLeadsToAFile() async throws {
        let (folder, stub) = (try TemporaryDirectory(), FerryStubTransport())
        stub.on("*", .reply(status: 302, headers: ["Location": try folder.write("a", "secret").absoluteString]))
        let error = try await requireFailure {
            try await makeSession(stub) { $0.schemes["file"] = FerryFileTransport() }.data(from: url("https://a.test/"))
        }
        #expect(error.code == .invalidRedirect)
    }

    @Test func aCustomSchemeRunsBesideTheEngineAndItsSettings() async throws {
        struct Echo: FerryTransport {
            func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
                FerryResponse(status: 200, body: .text(request.url.absoluteString), request: request)
            }
        }
        let server = try await FerryFaultyServer()
        server.on("/", .reply("http"))
        let session = makeSession { ($0.schemes["Echo"], $0.maximumConnectionsPerHost) = (Echo(), 2) }
        #expect(try await session.data(from: url("echo:hello")).text() == "echo:hello")
        #expect(try await session.data(from: server.url()).text() == "http")
    }

    @Test func aCustomSchemeEndsAtTheTotalTimeout() async throws {
        let stub = FerryStubTransport()
        stub.on("*", .hang)
        let session = makeSession { ($0.schemes["slow"], $0.timeouts.total) = (stub, .milliseconds(30)) }
        #expect(try await requireFailure { try await session.data(from: url("slow://a/b")) }.code == .totalTimedOut)
    }

    @Test(arguments: ["", "ftp:", "https", "DATA"]) func refusesABadRegistration(name: String) async throws {
        let session = makeSession { $0.schemes[name] = FerryStubTransport() }
        #expect(try await requireFailure { try await session.data(from: url("data:,a")) }.code == .invalidConfiguration)
    }

    @Test func loadsADataURL() async throws {
        let response = try await FerrySession().data(from: url("data:Text/HTML;Charset=latin1;base64,5A#part"))
        #expect(response.headers["content-type"] == "text/html;charset=latin1")
        #expect(try response.text() == "ä")
        let error = try await requireFailure { try await FerrySession().data(from: url("data:;base64,secret!")) }
        #expect(error.code == .invalidURL && !error.description.contains("secret"))
    }

    @Test(.needsSuites) func passesTheWebPlatformDataURLs() async throws {
        var missed: [String] = []
        let rows = try rows(in: "data-urls.json")
        for row in rows {
            let text = try #require(row[0] as? String)
            let response = await load(text)
            let body = row.count > 2 ? row[2] as? [UInt8] : nil
            if response?.headers["content-type"] != row[1] as? String || response.map({ Array($0.body) }) != body {
                missed.append(text)
            }
        }
        #expect(rows.count == 78)
        // A `URL` holds a space and "%20" alike, and the space is by far the likelier.
        // In the other three, `URL(string:)` escapes the percent sign because of the raw character beside it.
        #expect(missed == ["data:text/plain%20,X", "data: ,%FF", "data:\u{0C},%FF", "data:\0,%FF"])
    }

    @Test(.needsSuites) func passesTheWebPlatformBase64Cases() async throws {
        let rows = try rows(in: "base64.json")
        for row in rows {
            let text = try #require(row[0] as? String)
            let body = await load("data:;base64," + text).map { Array($0.body) }
            #expect(body == row[1] as? [UInt8], "\(text.debugDescription)")
        }
        #expect(rows.count == 80)
    }

    private func rows(in name: String) throws -> [[Any]] {
        try #require(try JSONSerialization.jsonObject(with: Suites.data("wpt-data-urls/\(name)")) as? [[Any]])
    }

    private func load(_ text: String) async -> FerryResponse<Data>? {
        guard let url = URL(string: text) else { return nil }
        return try? await FerrySession.shared.data(from: url)
    }
}
