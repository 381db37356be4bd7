import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

private struct AddsKey: FerryMiddleware {
    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var request = request
        request.headers["X-Middleware"] = "secret"
        return try await next.send(request)
    }
}

@Suite struct SecretTests {
    private let stub = FerryStubTransport()

    /// A tus upload of one byte, with a secret wherever one can be.
    private func makeScene(location: String) throws -> Scene {
        stub.on("/files", .reply(status: 201, headers: ["Location": location]))
        stub.on("*", .reply(status: 204, headers: ["Upload-Offset": "1"]))
        var scene = try Scene(url("https://example.test/files?key=secret"), .tus, content: Data([1]), retries: 0)
        scene.request.credential = FerryCredential(token: "secret")
        scene.request.headers = ["X-Request": "secret", "Content-MD5": "x", "Idempotency-Key": "x", "Signature": "x"]
        scene.session = makeSession(stub) {
            $0.headers = ["X-Session": "secret"]
            $0.middleware = [AddsKey()]
        }
        return scene
    }

    @Test func theSameOriginGetsTheCredentialsButNotTheSignature() async throws {
        try await makeScene(location: "1").upload()
        let patch = try #require(stub.requests.last)
        #expect(patch.url.absoluteString == "https://example.test/1")
        #expect(patch.headers.count { $0.value.contains("secret") } == 4 && !patch.headers.contains { $0.value == "x" })
    }

    @Test(arguments: ["https://other.test/1", "https://example.test:8443/1", "//me:secret@other.test/1"])
    func anotherOriginGetsNone(location: String) async throws {
        try await makeScene(location: location).upload()
        let patch = try #require(stub.requests.last)
        #expect(patch.headers.filter { $0.value.contains("secret") || $0.name == "Authorization" }.map(\.name) == [])
        #expect(
            patch.headers["Tus-Resumable"] == "1.0.0" && patch.headers["Upload-Offset"] == "0" && patch.body.count == 1)
    }

    @Test func leavingTLSNeedsPermission() async throws {
        var scene = try makeScene(location: "http://example.test/1")
        try await failure(.unsafeRedirect) { try await scene.upload() }
        #expect(stub.requests.count == 1)
        scene.request.redirectPolicy = .follow(allowing: .httpsToHTTP)
        try await scene.upload()
        #expect(stub.requests.last?.headers.contains { $0.value.contains("secret") } == false)
    }

    @Test(arguments: ["file:///etc/passwd", "ftp://example.test/1", ""]) func onlyHTTPIsFollowed(location: String)
        async throws
    {
        try await failure(.malformedMessage) { try await makeScene(location: location).upload() }
    }

    @Test func theAddressPolicyApplies() async throws {
        let server = try await UploadServer(settings: ["location_prefix": "http://127.0.0.2:1/"])
        var scene = try Scene(server.url(), .tus, content: Data([1]))
        let policy = try FerryAddressPolicy.publicOnly.allowing("127.0.0.1/32")
        scene.session = makeSession { $0.addressPolicy = policy }
        try await failure(.addressForbidden) { try await scene.upload() }
    }

    @Test func resumeDataAndErrorsHoldNone() async throws {
        var scene = try makeScene(location: "/capability?part=1&key=secret")
        stub.on("*", .reply(status: 401), .reply(headers: ["Upload-Offset": "1"]))
        let error = try await failure(.unacceptableStatus) { try await scene.upload() }
        let resumeData = try #require(error.uploadResumeData)
        let stored = String(decoding: try resumeData.encoded(), as: UTF8.self)
        #expect(!stored.contains("secret") && !"\(error) \(resumeData)".contains(/secret|capability/))
        try await failure(.invalidResumeData) { try await scene.session.upload(resuming: resumeData) }

        scene.request.url = try url("https://example.test/files?key=fresh")
        try await scene.session.upload(resuming: resumeData, with: scene.request)
        #expect(stub.requests.last?.url.absoluteString == "https://example.test/capability?part=1&key=fresh")

        let forged = try FerryUploadResumeData(encoded: Data(stored.replacing("example.test", with: "other.test").utf8))
        try await scene.session.upload(resuming: forged, with: scene.request)
        #expect(stub.requests.last?.url.absoluteString == "https://other.test/capability?part=1")
        #expect(stub.requests.last?.headers.contains { $0.value.contains("secret") } == false)
    }

    @Test(arguments: [
        (#""offset":0"#, #""offset":2"#), (#""offset":0"#, #""offset":-1"#), (#""size":1"#, #""size":-1"#),
        ("https:", "file:"), (#""path":""#, #""path":"."#), (#""tus""#, #""other""#),
        (#""version":1"#, #""version":0"#),
    ])
    func damagedResumeDataIsRefused(old: String, new: String) async throws {
        let scene = try makeScene(location: "/1")
        stub.on("*", .fail(.connectionLost))
        let resumeData = try #require(await failure { try await scene.upload() }?.uploadResumeData)
        let damaged = try resumeData.encoded().replacing(Data(old.utf8), with: Data(new.utf8))
        try await failure(.invalidResumeData) { try FerryUploadResumeData(encoded: damaged) }
    }
}
