import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

struct CookieFileTests {
    static let clean = """
        # Netscape HTTP Cookie File
        .a.com\tTRUE\t/\tFALSE\t4102444800\tname\tcafé au lait
        #HttpOnly_www.a.com\tFALSE\t/\tTRUE\t0\tempty\t

        """

    let folder: TemporaryDirectory

    init() throws { folder = try TemporaryDirectory() }

    @Test func sharesAFileWithCurl() async throws {
        let (server, file) = (try await FerryFaultyServer(), folder.file("jar"))
        server.on("/curl", .reply(headers: ["Set-Cookie": "c=1; HttpOnly; Max-Age=600", "Set-Cookie": "e="]))
        server.on("/ferry", .reply(headers: ["Set-Cookie": "f=\"2 3\"; HttpOnly", "Set-Cookie": "g=4; Path=/else"]))
        try await ChildProcess.run("curl", ["-sS", "-c", file.path, "\(server.url("/curl"))"]).checked()
        let jar = try await FerryCookieJar(file: file)
        _ = try await makeSession { $0.cookieJar = jar }.data(from: server.url("/ferry"))
        try await jar.save()
        try await ChildProcess.run("curl", ["-sS", "-b", file.path, "\(server.url())"]).checked()
        let sent = server.requests.map { ($0.headers["cookie"] ?? "").components(separatedBy: "; ").sorted() }
        #expect(sent.dropFirst() == [["c=1", "e="], ["c=1", "e=", "f=\"2 3\""]])
        #expect(try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int == 0o600)
    }

    @Test func writesChangesByItselfEvenIfTheJarIsDropped() async throws {
        do {
            let jar = try await FerryCookieJar(file: folder.file("jar"))
            try jar.receive("a=1", "b=2", "a=; Max-Age=0", "tab=x\ty", from: "https://a.com/")
        }
        let expected =
            "# Netscape HTTP Cookie File\n# Ferry cookie file, version 2\n\na.com\tFALSE\t/\tFALSE\t0\tb\t2\n"
        try await eventually { try (try? folder.read("jar")) == Data(expected.utf8) && folder.names() == ["jar"] }
    }

    #if FERRY_ENGINE
        @Test func readsAFileAsPeopleSaveIt() async throws {
            let text = Self.clean
            let variants: [Data?] = [
                Data(text.utf8), Data("\u{FEFF}\(text)".utf8), text.data(using: .utf16), Data(text.dropLast(2).utf8),
                Data(text.replacing("\n", with: "\r\n").utf8), Data(text.replacing("\n", with: "\r").utf8),
                Data(text.replacing("\t", with: "    ").utf8), Data(text.replacing("\n", with: " \n\n").utf8),
                Data(text.replacing("TRUE", with: "true").replacing("\t0\t", with: "\t\t").utf8),
            ]
            let expected = [
                FerryCookie(
                    name: "name", value: "café au lait", domain: "a.com", includesSubdomains: true,
                    expires: Date(timeIntervalSince1970: 4_102_444_800)),
                FerryCookie(name: "empty", value: "", domain: "www.a.com", isSecure: true, isHTTPOnly: true),
            ]
            for (index, variant) in variants.enumerated() {
                let jar = try await FerryCookieJar(file: folder.write("\(index)", #require(variant)))
                #expect(jar.cookies == expected, "variant \(index)")
            }
        }
    #endif

    @Test func dropsDamagedLinesAndNamesThem() async throws {
        let lines = [
            "a.com\tFALSE\t/", "a.com\tMAYBE\t/\tFALSE\t0\tb\t1", "a.com\tFALSE\t/\tFALSE\tsoon\tb\t1",
            "a.com\tFALSE\t/\tFALSE\t0\tb\t1; c=2", "\u{0}\u{0}", "a.com\tFALSE\t/\tFALSE\t0\tb\t1\textra",
            "a.com\tFALSE\t/\tFALSE\t1\texpired\t1", "a.com\tFALSE\t/\tFALSE\t99999999999999999999999\tlast\t1",
        ]
        let jar = FerryCookieJar()
        let file = try folder.write("jar", Self.clean + lines.joined(separator: "\n"))
        #expect(try await jar.load(from: file) == [4, 5, 6, 7, 8, 9])
        #expect(jar.cookies.map(\.name) == ["name", "empty", "last"])
    }

    @Test(arguments: [("Dear diary,\n", "not a Netscape"), ("# Ferry cookie file, version 3\n", "newer Ferry")])
    func refusesAFileThatItWouldRuin(text: String, words: String) async throws {
        let file = try folder.write("jar", text)
        #expect(try await requireFailure { try await FerryCookieJar(file: file) }.message.contains(words))
    }

    @Test func saveReportsWhatTheBackgroundCouldNot() async throws {
        let jar = try await FerryCookieJar(file: folder.file("missing/jar"))
        try jar.receive("a=1", from: "https://a.com/")
        #expect(try await requireFailure { try await jar.save() }.code == .cannotWriteFile)
        #expect(jar.cookies.count == 1)
    }
}
