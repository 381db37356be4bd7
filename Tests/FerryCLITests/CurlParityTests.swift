import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// The same command line must put the same request on the wire as it does with curl.
struct CurlParityTests {
    @Test(arguments: [
        ["URL"], ["HOST/a/../b?x=%20#part"], ["--url", "URL/a", "URL/b", "--url", "URL/c"], ["-sSfL", "URL"],
        ["-XDELETE", "URL"], ["-I", "URL"], ["-g", "URL/%5Ba%5D"], ["-g", "URL/[a]%5B?b[]=|"],
        ["-g", "-G", "-d", "c[]=1", "URL/?a[%5B]"],
        ["-H", "X-A: 1", "-H", "X-A:2", "-H", "X-Empty;", "-H", "Accept:", "-H", "Host: other.test", "URL"],
        ["-H", "@headers.txt", "URL"], ["-H", "User-Agent: b", "-A", "a", "URL"], ["-A", "", "URL"],
        ["-e", "http://from.test/", "URL"], ["-e", ";auto", "-L", "URL/302"],
        ["-r", "0-9", "URL"], ["-r", "-5", "URL"], ["-r", "5", "URL"], ["-r", "0-1,4-", "URL"],
        ["--path-as-is", "URL/a/../b/./c"], ["--url-query", "a=b c", "--url-query", "+d=%41", "URL/?z"],
        ["-4", "--tlsv1", "--ssl-no-revoke", "--proto", "=http", "--netrc-optional", "URL"],
        ["--netrc-optional", "--netrc-file", "empty", "URL"], ["-b", "none", "URL"],
        ["-z", "Sun, 06 Nov 1994 08:49:37 GMT", "URL"], ["-z", "-20040912 15:05:58 -0700", "URL"],
        ["-z", "Jan 10 2020", "URL"], ["-z", "Sun Nov  6 08:49:37 PST 1994", "URL"], ["-z", "lines.txt", "URL"],
        ["-z", "none-06-Nov-2020.tar", "URL"],
        ["-z", "20210110 +0100", "URL"], ["-z", "10-Jan-2021", "URL"], ["--etag-compare", "empty", "URL"],
    ])
    func requestFlags(arguments: [String]) async throws { try await compare(arguments) }

    @Test(arguments: [
        ["-d", "a=1", "-d", "b=é &"], ["-d", ""], ["-d", "a", "-d", "", "-d", ""], ["-d", "@lines.txt"], ["-d", "@-"],
        ["--data-ascii", "@lines.txt", "-d", "b"], ["--data-raw", "@lines.txt"], ["--data-binary", "@bytes.bin"],
        ["--data-binary", "@-"],
        ["--data-binary", "@lines.txt", "-d", "x"], ["--data-binary", "@empty"], ["-X", "PATCH", "-d", "a"],
        ["-d", "a", "-H", "Content-Type: text/x"], ["-d", "a", "-H", "Content-Type:"],
        ["-d", "a", "-H", "Transfer-Encoding: chunked"],
        ["--data-urlencode", "a b&é~*", "--data-urlencode", "=x=y", "--data-urlencode", "n=a@b c"],
        ["--data-urlencode", "@lines.txt", "--data-urlencode", "n@bytes.bin"],
        ["--json", #"{"a":"#, "--json", "1}"], ["--json", "@lines.txt"], ["--json", "1", "-H", "Accept: a/b"],
        ["-G", "-d", "a=1", "--data-urlencode", "q=x y"], ["-GI", "-d", "a=1"],
    ])
    func dataFlags(arguments: [String]) async throws { try await compare(arguments + ["URL/p?z=0"]) }

    @Test(arguments: [
        ["a=1", "b= é ", "c="], ["f=@lines.txt"], ["f=@bytes.bin"], ["f=<lines.txt"], ["f=<-"],
        ["f=@lines.txt;type=a/b;filename=x y.z"], [#"f=@lines.txt;filename="a;\"b.txt""#], [#"a="x;y""#],
        ["a={};type=application/json; charset=utf-8"], ["a=1;headers=X-Part: 2"], ["a=1;filename=a.txt"],
        ["f=@lines.txt;filename=y"],
    ])
    func formFields(fields: [String]) async throws { try await compare(fields.flatMap { ["-F", $0] } + ["URL"]) }

    @Test(arguments: [
        ["--form-string", "a=@x;type=y", "URL"], ["-T", "bytes.bin", "URL/name"], ["-T", "./a b.txt", "URL/folder/"],
        ["-T", "lines.txt", "URL"], ["-T", "-", "URL/"], ["-T", "empty", "-X", "POST", "URL/x"],
        ["-T", "lines.txt", "URL/1", "-T", "bytes.bin", "URL/2", "URL/3"],
        ["-L", "-d", "a", "URL/302"], ["-L", "-d", "@-", "URL/307"], ["-L", "-T", "bytes.bin", "URL/307"],
        ["-L", "--post301", "-d", "a", "URL/301"], ["-L", "--post302", "--json", "1", "URL/302"],
        ["-L", "--post303", "-F", "a=@lines.txt", "URL/303"], ["-L", "--post301", "-d", "a", "URL/303"],
        ["-L", "--post303", "-X", "PUT", "-d", "a", "URL/303"],
        ["-L", "-X", "DELETE", "URL/303"], ["--limit-rate", "4K", "-Y", "1", "-T", "bytes.bin", "URL/x"],
    ])
    func uploadsAndRedirects(arguments: [String]) async throws { try await compare(arguments) }

    @Test(arguments: [["-i"], ["-I"], ["-D", "-"], ["-r", "1-3"]], [Nginx.Listener.plain, .http2])
    func printsWhatCurlPrints(flags: [String], listener: Nginx.Listener) async throws {
        let nginx = try await Nginx(server: "location = /old { return 302 /a.txt; }")
        try nginx.root.write("a.txt", "hello\n")
        let arguments = flags + ["-L", "--cacert", nginx.pki.ca.path, nginx.url("/old", on: listener).absoluteString]
        let ours = try await ferry(["get"] + arguments).checked()
        let theirs = try await ChildProcess.run("curl", ["-q"] + arguments).checked()
        #expect(ours.output.replacing(/(?i)date: .*/, with: "") == theirs.output.replacing(/(?i)date: .*/, with: ""))
    }

    /// curl is no guide here: version 8.14 sends the carriage return as part of the value.
    @Test func aHeaderFileMayHaveWindowsLineEnds() async throws {
        let (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        server.on("*", .reply("ok"))
        try folder.write("headers.txt", "X-One: 1\r\n\r\nX-Two: 2")
        try await ferry(["get", "-H", "@headers.txt", server.url().absoluteString], in: folder).checked()
        #expect(server.requests.map { [$0.headers["X-One"], $0.headers["X-Two"]] } == [["1", "2"]])
    }

    private func compare(_ template: [String]) async throws {
        let folder = try TemporaryDirectory()
        try folder.write("lines.txt", "a=1\r\n&b=é\n")
        try folder.write("a b.txt", "spaced")
        try folder.write("empty", "")
        try folder.write("bytes.bin", Data(0...255))
        try folder.write("headers.txt", "X-One: 1\n\nX-Two: 2")
        let server = try await FerryFaultyServer()
        server.on("*", .reply("ok"))
        for code in [301, 302, 303, 307] {
            server.on("/\(code)", .reply(status: .init(code: code), headers: ["Location": "/end"]))
        }
        let host = "127.0.0.1:\(server.port)"
        let arguments =
            ["-A", "same"] + template.map { $0.replacing("URL", with: "http://HOST").replacing("HOST", with: host) }
        let input = Data("from\nstandard input\n".utf8)

        try await ChildProcess.run("curl", ["-q"] + arguments, input: input, directory: folder.url).checked()
        let theirs = server.requests.map(Self.essence)
        try await ferry(["get", "--no-compressed"] + arguments, input: input, in: folder).checked()
        #expect(!theirs.isEmpty)
        #expect(server.requests.dropFirst(theirs.count).map(Self.essence) == theirs)
    }

    /// All but the order of differently named fields, `Expect`, and a form's random boundary.
    private static func essence(of request: FerryFaultyServer.Request) -> String {
        let boundary = request.headers["Content-Type"]?.firstMatch(of: /boundary=(.*)/).map { String($0.1) }
        var fields = request.headers.filter { $0.name != "Expect" }.sorted { $0.name < $1.name }
        if boundary != nil { fields.removeAll { $0.name == "Content-Length" } }
        let body = String(request.body.map { Character(Unicode.Scalar($0)) })
        let text =
            "\(request.method) \(request.target) \(fields.map { "\($0.name): \($0.value)" }) \(body.debugDescription)"
        return boundary.map { text.replacing($0, with: "BOUNDARY") } ?? text
    }
}
