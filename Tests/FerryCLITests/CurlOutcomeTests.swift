import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// The same command line must give the same output, files and exit status as it does with curl.
struct CurlOutcomeTests {
    static let lastModified = "Sun, 06 Nov 1994 08:49:37 GMT"

    let server: FerryFaultyServer

    init() async throws {
        server = try await FerryFaultyServer()
        let headers: FerryHeaders = ["ETag": "\"1\"", "Last-Modified": Self.lastModified, "X-A": "1", "x-a": "2"]
        server.on("*") { _ in .reply("0123456789", headers: headers) }
        server.on("/tagged") {
            $0.headers["if-none-match"] == "\"1\""
                ? .reply(status: 304, headers: headers) : .reply("new", headers: headers)
        }
        server.on("/host") { .reply($0.headers["host"] ?? "") }
        server.on("/302", .reply(status: 302, headers: ["Location": "/end?a"]))
        server.on("/404", .reply("why", status: 404))
        server.on("/named", .reply("new", headers: ["Content-Disposition": "attachment; filename=\"../b c.txt\""]))
        server.on("/taken", .reply("new", headers: ["Content-Disposition": "attachment; filename=old"]))
        server.on("/close", .close)
        server.on("/reset", .reset)
        server.on("/cut", .reply("0123456789").cut(after: 3))
        server.on("/stall", .stall)
        server.on("/slow", .reply(body: .generated(1000)).dripping(every: .milliseconds(100)))
        let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        server.on(
            "/trailer", .raw("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n\(chunked)2\r\nok\r\n0\r\nX-Sum: 1\r\n\r\n")
        )
        server.on("/chunk", .raw(chunked + "zz\r\n") + .close)
    }

    @Test(arguments: [
        ["-w", #"%{http_code} %{content_type} %{size_download} %{size_header} %{http_version}\t%%\n"#, "URL/a"],
        ["-L", "-w", "%{num_redirects} %{url_effective} %{url} %{method} %{num_connects} %{num_headers}", "URL/302"],
        ["--no-location", "-o", "a", "-w", "%{redirect_url} %{response_code} %{filename_effective}", "URL/302"],
        ["-w", "%header{x-A} %header{none} %{remote_ip} %{remote_port} %{local_ip} %z \\q %{nope}%{", "URL"],
        ["-d", "abc", "-A", "a", "-w", "%{size_upload} %{size_request} %{url_effective} %{urlnum}", "URL", "URL/b"],
        ["-f", "-w", "%{http_code}%{onerror} %{exitcode}", "URL/a", "URL/404"], ["-w", "@format", "URL"],
        ["-w", "%{http_code} %{exitcode} %{time_connect}", "CLOSED"], ["-w", "a%{stderr}b%{stdout}c", "URL"],
    ])
    func writeOut(arguments: [String]) async throws { try await compare(arguments) }

    @Test(arguments: [
        ["-OJ", "URL/named"], ["-OJ", "URL/plain"], ["-OJ", "URL/taken"], ["-OJ", "--clobber", "URL/taken"],
        ["--no-clobber", "-o", "old", "URL"], ["-D", "heads", "-i", "URL/trailer"],
        ["--etag-save", "tag", "-o", "a", "URL/tagged"], ["--etag-save", "tag", "URL/host"],
        ["--etag-compare", "saved", "--etag-save", "saved", "-o", "old", "URL/tagged"],
        ["-z", "old", "-o", "old", "-w", "%{http_code}", "URL"], ["-z", "1 Jan 1990", "-o", "old", "URL"],
        ["--remove-on-error", "--fail-with-body", "-o", "a", "URL/404"], ["-C", "-", "-o", "a", "URL/cut"],
        ["--max-filesize", "10", "URL"], ["-C", "-", "URL"],
    ])
    func files(arguments: [String]) async throws { try await compare(arguments) }

    @Test(arguments: [
        ["-O", "URL/named"], ["-O", "URL/old"], ["-O", "URL/a%20b"], ["--no-clobber", "-o", "old", "URL"],
        ["--remote-name-all", "URL/a", "URL/b"], ["-z", "old", "-o", "old", "URL"],
        ["--etag-compare", "saved", "-o", "old", "URL/tagged"], ["--etag-save", "tag", "-O", "URL/tagged"],
        ["-O", "-w", "%{http_code} %{filename_effective} %{size_download}", "URL/a"],
        ["--max-filesize", "9", "-O", "URL/a"], ["-f", "-O", "-w", "%{http_code}", "URL/404"],
    ])
    func download(arguments: [String]) async throws { try await compare(arguments, command: "download") }

    @Test(arguments: [
        ["--resolve", "A.test:PORT:127.0.0.1", "http://a.test:PORT/host"],
        ["--resolve", "a.test:PORT:127.0.0.1", "--resolve", "*:PORT:[::1]", "http://a.test:PORT/host"],
        ["--connect-to", "b.test::[::1]:", "--connect-to", "a.test:80:127.0.0.1:PORT", "http://a.test/host"],
        ["--connect-to", "::b.test:PORT", "--resolve", "b.test:PORT:127.0.0.1", "http://a.test/host"],
        ["-6", "-4", "http://localhost:PORT/host"], ["--interface", "127.0.0.9", "-w", "%{local_ip}", "URL"],
    ])
    func addresses(arguments: [String]) async throws { #expect(try await compare(arguments) == 0) }

    @Test(
        arguments: [
            (1, ["--proto", "=https", "URL"]), (1, ["--proto", "-all,https", "URL"]),
            (1, ["-L", "--proto-redir", "-http", "URL/302"]), (7, ["-6", "http://localhost:PORT/"]),
            (26, ["-T", "none", "URL"]), (26, ["-F", "a=@none", "URL"]), (28, ["-y", "1", "URL/stall"]),
            (28, ["-Y", "100", "-y", "1", "-o", "/dev/null", "URL/slow"]), (33, ["-C", "-", "-o", "old", "URL"]),
            (33, ["-C", "3", "URL"]), (37, ["file:///none"]), (52, ["URL/close"]), (56, ["URL/reset"]),
            (56, ["URL/chunk"]),
            (63, ["--max-filesize", "9", "URL"]),
        ] as [(Int32, [String])])
    func statuses(status: Int32, arguments: [String]) async throws { #expect(try await compare(arguments) == status) }

    @Test func tls() async throws {
        let nginx = try await Nginx(server: "return 200 $ssl_protocol;")
        let url = nginx.url(on: .tls).absoluteString
        let bundle = ["CURL_CA_BUNDLE": nginx.pki.ca.path]
        let named = ["--connect-to", "a.ferry.test:443:127.0.0.1:\(nginx.port(.tls))", "https://a.ferry.test/"]
        let cases: [(Int32, [String])] = [
            (0, [url]), (0, ["--tls-max", "1.2", url]), (0, named), (35, ["https://127.0.0.1:\(nginx.port())/"]),
            (58, ["--cert", "old", url]), (60, ["--cacert", nginx.pki.unrelatedCA.path, url]),
            (77, ["--cacert", "old", url]),
        ]
        for (status, arguments) in cases { #expect(try await compare(arguments, environment: bundle) == status) }
        #expect(try await compare([url], environment: ["CURL_CA_BUNDLE": "none"]) == 77)
        try await nginx.stop()
    }

    @Test(arguments: ["get", "download"]) func remoteTime(command: String) async throws {
        let folder = try TemporaryDirectory()
        try await ferry([command, "-R", "-o", "a", "\(server.url())"], in: folder).checked()
        let date = try FileManager.default.attributesOfItem(atPath: folder.file("a").path)[.modificationDate] as? Date
        #expect(date?.timeIntervalSince1970 == 784_111_777)
    }

    @Test func writeOutGivesJSONAndTimesInOrder() async throws {
        let format = #"[%{json},%{header_json}]"#
        let result = try await ferry(["get", "-o", "/dev/null", "-w", format, "\(server.url("/302"))"]).checked()
        let objects = try #require(try JSONSerialization.jsonObject(with: result.outputData) as? [[String: Any]])
        #expect(objects[0]["http_code"] as? Int == 200 && objects[0]["errormsg"] is NSNull)
        #expect(objects[1]["x-a"] as? [String] == ["1", "2"])
        let times = ["redirect", "pretransfer", "starttransfer", "total"].compactMap {
            objects[0]["time_" + $0] as? Double
        }
        #expect(times.count == 4 && times == times.sorted() && times[0] > 0)
    }

    @Test func uploadWritesOutAfterAFailure() async throws {
        let result = try await ferry(
            ["upload", "-w", "%{http_code} %{size_upload}", "-", "\(server.url("/404"))"], input: Data([1]))
        result.expectFailure(22, saying: "\n  why\n")
        #expect(result.output == "404 1")
    }

    @Test func retryAllErrorsRepeatsAnything() async throws {
        server.on("/flaky", .reply(status: 404), .reply("0123").cut(after: 2), .reply("ok"))
        let folder = try TemporaryDirectory()
        let flags = ["--retry", "2", "--retry-delay", "0.01", "--retry-all-errors", "-w", "%{num_retries}"]
        let result = try await ferry(["get", "-d", "a", "-o", "a", "\(server.url("/flaky"))"] + flags, in: folder)
        #expect(try result.checked().output == "2" && folder.read("a") == Data("ok".utf8))
    }

    @Test func aLimitOnSizeHoldsForAStreamAndForWhatIsDecompressed() async throws {
        let packed = try await ChildProcess.run("gzip", input: Data(count: 100_000)).checked().outputData
        server.on("/packed", .reply(headers: ["Content-Encoding": "gzip"], body: .data(packed)))
        server.on("/endless", .reply(body: .endless))
        let folder = try TemporaryDirectory()
        for (command, path) in [("get", "/packed"), ("get", "/endless"), ("download", "/endless")] {
            try await ferry([command, "--max-filesize", "10K", "-o", "a", "\(server.url(path))"], in: folder)
                .expectFailure(63)
        }
        #expect(try folder.names().isEmpty)
    }

    @Test func aRateLimitHoldsInBothDirections() async throws {
        for flags in [
            ["-o", "/dev/null", "\(server.url())"], ["-d", "0123456789", "\(server.url("/302"))", "--no-location"],
        ] {
            try await ferry(["get", "--limit-rate", "1", "-m", "0.5"] + flags).expectFailure(28)
        }
    }

    @Test func aFailedLoadSavesNoEntityTag() async throws {
        server.on("/cut", .reply("0123", headers: ["ETag": "\"2\""]).cut(after: 2))
        let folder = try TemporaryDirectory()
        try await ferry(["get", "--etag-save", "tag", "-o", "a", "\(server.url("/cut"))"], in: folder).expectFailure(18)
        #expect(try folder.names().isEmpty)
    }

    /// Releases of curl disagree on this.
    @Test func anOptionalNetrcFileMayBeMissing() async throws {
        let flags = ["get", "--netrc-optional", "--netrc-file", "none", "\(server.url())"]
        #expect(try await ferry(flags, in: TemporaryDirectory()).checked().output == "0123456789")
    }

    @Test func anEntityTagThatCannotBeSavedCostsNoDownload() async throws {
        let result = try await ferry(
            ["get", "--etag-save", "missing/tag", "\(server.url())"], in: TemporaryDirectory())
        #expect(result.status == 23 && server.requests.isEmpty)
    }

    @Test func skipExistingKeepsTheFileThatTheServerNames() async throws {
        let folder = try TemporaryDirectory()
        try folder.write("old", "mine")
        try await ferry(["get", "-OJ", "--skip-existing", "\(server.url("/taken"))"], in: folder).checked()
        #expect(try folder.names() == ["old"] && folder.read("old") == Data("mine".utf8))
    }

    @Test func writeOutLeavesOutTheURLsPassword() async throws {
        let address = "127.0.0.1:\(server.port)/host"
        let result = try await ferry(["get", "-o", "/dev/null", "-w", "%{json}", "http://me:hush@\(address)"]).checked()
        #expect(result.output.contains("127.0.0.1:\(server.port)") && !result.output.contains("hush"))
    }

    @Test func aPostIsNotRepeatedAtAnotherOriginUnlessThatIsTrusted() async throws {
        let far = try await FerryFaultyServer()
        server.on("/away", .reply(status: 302, headers: ["Location": "\(far.url())"]))
        try await ferry(["get", "--post302", "-d", "hush", "\(server.url("/away"))"]).expectFailure(
            1, saying: "--location-trusted")
        #expect(far.requests.isEmpty)
    }

    /// Returns curl's exit status.
    @discardableResult
    private func compare(
        _ template: [String], command: String = "get", environment: [String: String?] = [:]
    ) async throws -> Int32 {
        let closed = try ReservedPort()
        let arguments =
            ["-q", "-s"]
            + template.map { word in
                word.replacing("URL", with: "http://127.0.0.1:PORT").replacing("PORT", with: "\(server.port)")
                    .replacing("CLOSED", with: "http://127.0.0.1:\(closed.number)/")
            }
        var outcomes: [String] = []
        var status: Int32 = 0
        for (program, words) in [(try ferryPath(), [command, "--no-compressed"] + arguments), ("curl", arguments)] {
            let folder = try TemporaryDirectory()
            try folder.write("old", "old")
            try folder.write("saved", "\"1\"\n")
            try folder.write("format", "code: %{http_code}\\n\nend\n")
            let result = try await ChildProcess.run(program, words, environment: environment, directory: folder.url)
            let files = try folder.names().map { "\($0): \(String(decoding: try folder.read($0), as: UTF8.self))" }
            outcomes.append("\(result.status) \(result.output.debugDescription) \(files)")
            status = result.status
        }
        #expect(outcomes[0] == outcomes[1], "\(template)")
        withExtendedLifetime(closed) {}
        return status
    }
}
