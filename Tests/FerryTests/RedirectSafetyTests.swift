import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct RedirectSafetyTests {
    private let stub = FerryStubTransport()

    private func session(
        _ code: Int, to location: String, _ policy: FerryRedirectPolicy = .follow()
    ) -> FerrySession {
        stub.on("/old", .reply(status: FerryStatus(code: code), headers: ["Location": location]))
        stub.on("/new") { .reply("\($0.method) \($0.text)") }
        return FerrySession {
            $0.transport = stub
            $0.redirectPolicy = policy
            $0.headers["PRIVATE-TOKEN"] = "session's"
        }
    }

    @Test(arguments: [
        ("https://a.test", "https://b.test", false), ("https://a.test", "https://a.test:8443", false),
        ("https://a.test", "https://sub.a.test", false), ("http://a.test:81", "https://a.test", false),
        ("https://a.test", "", true), ("http://a.test", "https://a.test", true),
    ])
    func onlyHarmlessFieldsLeaveTheirServer(from: String, to: String, keepsAll: Bool) async throws {
        let headers: FerryHeaders = [
            "X-Api-Key": "k", "X-Tenant": "t", "Referer": "https://a.test/?key=k", "Accept-Language": "de",
            "Range": "bytes=0-",
        ]
        _ = try await session(302, to: "\(to)/new").data(
            for: FerryRequest(url: address("\(from)/old"), headers: headers))
        let names = stub.requests.map { Set($0.headers.map(\.name)) }
        #expect(
            names[0].subtracting(names[1]) == (keepsAll ? [] : ["X-Api-Key", "X-Tenant", "Referer", "PRIVATE-TOKEN"]))
    }

    @Test func aHookAddsFieldsButChangingTheURLCarriesNone() async throws {
        let policy = FerryRedirectPolicy.follow { redirect in
            var request = redirect.request
            request.url = try address("https://b.test/new")
            request.headers["X-Trace"] = "added"
            return request
        }
        _ = try await session(302, to: "/elsewhere", policy).data(from: address("https://a.test/old"))
        #expect(stub.requests[1].headers["X-Trace"] == "added" && !stub.requests[1].headers.contains("PRIVATE-TOKEN"))
    }

    @Test(arguments: [
        (302, "http://a.test/new", FerryRedirectPolicy.Permissions.httpsToHTTP, "GET "),
        (307, "https://b.test/new", .bodyToOtherOrigin, "POST order"),
        (308, "https://b.test/new", .bodyToOtherOrigin, "POST order"),
        (301, "https://a.test/new", .droppedBody, "GET "),
    ])
    func anUnsafeRedirectNeedsItsPermission(
        code: Int, location: String, permission: FerryRedirectPolicy.Permissions, outcome: String
    ) async throws {
        let request = FerryRequest.post(try address("https://a.test/old"))
        let others = FerryRedirectPolicy.Permissions(rawValue: ~permission.rawValue)
        for policy in [FerryRedirectPolicy.follow(), .follow(allowing: others) { $0.request }] {
            let error = try await failure(.unsafeRedirect, reachedServer: true) {
                try await session(code, to: location + "?token=hunter2", policy).data(for: request)
            }
            #expect(error.message.contains(location) && !error.message.contains("hunter2"))
            #expect(error.response?.status.code == code)
        }
        #expect(stub.requests.count == 2)
        #expect(try await session(code, to: location, .follow(allowing: permission)).text(request) == outcome)
    }

    @Test(arguments: [301, 302], [FerryMethod.post, .put])
    func anUploadFailsWhereItsBodyWasNotTaken(code: Int, method: FerryMethod) async throws {
        let request = FerryRequest(url: try address("https://a.test/old"), method: method)
        let error = try await failure(.unsafeRedirect) {
            try await session(code, to: "/new").upload(for: request, from: .text("file"))
        }
        #expect(error.message.contains("https://a.test/new"))
        let folder = try TemporaryDirectory()
        let file = FerryRequest(url: request.url, method: method, body: .file(try folder.write("file", "content")))
        try await failure(.unsafeRedirect) { try await session(code, to: "/new").data(for: file) }
        withExtendedLifetime(folder) {}
    }

    @Test func formsAndUploadsStillReachTheirResults() async throws {
        let request = FerryRequest.post(try address("https://a.test/old"))
        #expect(try await session(302, to: "/new").text(request) == "GET ")
        #expect(
            try await session(303, to: "https://b.test/new").upload(for: request, from: .text("f")).text() == "GET ")
        #expect(try await session(307, to: "/new").upload(for: request, from: .text("f")).text() == "POST f")
    }

    @Test(arguments: ["multipart/form-data", "Multipart/Related; type=x;"])
    func aStatedMultipartTypeGainsTheBoundary(type: String) async throws {
        let parser = try await PythonServer(
            script: """
                import email, http.server
                class Handler(http.server.BaseHTTPRequestHandler):
                    def do_POST(self):
                        body = self.rfile.read(int(self.headers["Content-Length"]))
                        head = f"Content-Type: {self.headers['Content-Type']}\\r\\n\\r\\n".encode()
                        part = email.message_from_bytes(head + body).get_payload(0)
                        self.wfile.write(f"HTTP/1.0 200 OK\\r\\n\\r\\n{part.get_filename()} {part.get_payload()}".encode())
                server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
                print(server.server_address[1])
                server.serve_forever()
                """)
        var form = FerryMultipartForm()
        form.append("file", data: Data("hello".utf8), filename: "a.txt")
        let request = FerryRequest.post(parser.url(), .multipart(form), headers: ["Content-Type": type])
        #expect(try await FerrySession().text(request) == "a.txt hello")
    }
}
