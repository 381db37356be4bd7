import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ProtocolTests {
    @Test(arguments: [nil, "5"]) func aServerWithoutTheDraftGetsAPostOnce(version: String?) async throws {
        let server = try await UploadServer("reset", settings: ["interop_version": version ?? NSNull()])
        let error = try await failure(.connectionLost) { try await Scene(server.url(), .automatic).upload() }
        #expect(try server.methods == ["POST"] && error.uploadResumeData == nil)
    }

    @Test func andAPutAsItsRetryPolicySays() async throws {
        let server = try await UploadServer("reset", settings: ["interop_version": NSNull()])
        var scene = try Scene(server.url(), .automatic)
        scene.request.method = .put
        scene.options.chunkSize = 1000
        #expect(try await scene.upload().uploadURL == nil)
        #expect(try server.methods == ["OPTIONS", "PUT", "PUT"] && server.hasCompleted(content))
    }

    @Test func aPutIsResumedInPlaceOfBeingRetried() async throws {
        let server = try await UploadServer("reset")
        var scene = try Scene(server.url(), .automatic)
        scene.request.method = .put
        try await scene.upload()
        #expect(try server.methods == ["PUT", "HEAD", "PATCH"] && server.hasCompleted(content))
    }

    @Test func theDraftCanBeTurnedOff() async throws {
        let server = try await UploadServer()
        try await Scene(server.url(), .never).upload()
        #expect(try server.requests.map { $0.headers.keys.contains { $0.hasPrefix("upload-") } } == [false])
    }

    @Test(arguments: protocols) func anEmptyFileTakesOneRequest(resumption: FerryUploadOptions.Resumption) async throws
    {
        let server = try await UploadServer()
        try await Scene(server.url(), resumption, content: Data()).upload()
        #expect(try server.methods == ["POST"] && server.hasCompleted(Data()))
    }

    @Test func anEmptyTusUploadIsNotCreatedTwice() async throws {
        let stub = FerryStubTransport()
        stub.on("*", .fail(.connectionLost))
        var scene = try Scene(url("https://example.test/files"), .tus, content: Data())
        scene.session = makeSession(stub)
        try await failure(.connectionLost) { try await scene.upload() }
        #expect(stub.requests.count == 1)
    }

    @Test(arguments: protocols) func chunksKeepToTheirSize(resumption: FerryUploadOptions.Resumption) async throws {
        let server = try await UploadServer()
        var scene = try Scene(server.url(), resumption)
        scene.options.chunkSize = 3_000_000
        try await scene.upload()
        #expect(try server.methods == ["OPTIONS", "POST", "PATCH", "PATCH", "PATCH"])
        #expect(try server.offsets == [0, 3_000_000, 6_000_000] && server.hasCompleted(content))
    }

    @Test func theServersLimitForARequestIsKept() async throws {
        let server = try await UploadServer("reset", settings: ["maximum_append_size": 2_500_000])
        try await Scene(server.url(), .automatic).upload()
        #expect(try server.offsets.prefix(3) == [2_000_000, 4_500_000, 7_000_000] && server.hasCompleted(content))
    }

    @Test func aServerThatWantsAlignedChunksGetsTheRestAtOnce() async throws {
        let server = try await UploadServer(settings: ["alignment": 256])
        try await Scene(server.url(), .tus, content: content.prefix(1000)).upload()
        #expect(try server.hasCompleted(content.prefix(1000)))
    }

    @Test(arguments: [(FerryUploadOptions.Resumption.tus, 1000), (.tus, 8_000_000), (.automatic, 8_000_000)])
    func aFileBeyondTheServersLimitIsRefused(resumption: FerryUploadOptions.Resumption, size: Int) async throws {
        let server = try await UploadServer(settings: ["maximum_size": 999, "pause": 0.001])
        let error = try await failure(.uploadTooLarge) {
            try await Scene(server.url(), resumption, content: content.prefix(size)).upload()
        }
        #expect(try error.message.contains("at most 999") && server.hasCompleted())
    }

    @Test func metadataIsEncoded() async throws {
        let server = try await UploadServer()
        var scene = try Scene(server.url(), .tus, content: Data([1]))
        scene.options.metadata = ["filename": "é,\n", "private": ""]
        try await scene.upload()
        #expect(
            try server.requests[0].headers["upload-metadata"]
                == "filename w6ksCg==,filetype YXBwbGljYXRpb24vemlw,private")
        scene.options.metadata = ["a b": ""]
        try await failure(.invalidConfiguration) { try await scene.upload() }
    }

    @Test(arguments: ["", "-1", "+5", "1e3", "99999999999999999999", "1, 2"])
    func anOffsetThatIsNoCountIsRefused(offset: String) async throws {
        let stub = FerryStubTransport()
        stub.on("/files", .reply(status: 201, headers: ["Location": "/1"]))
        stub.on("/1", .reply(status: 204, headers: ["Upload-Offset": offset]))
        var scene = try Scene(url("https://example.test/files"), .tus, content: content.prefix(10))
        scene.session = makeSession(stub)
        try await failure(.malformedMessage) { try await scene.upload() }
    }

    @Test(arguments: [["Upload-Offset": "11"], ["Upload-Offset": "10", "Upload-Length": "20"]] as [FerryHeaders])
    func anUploadOfAnotherLengthIsNotBuiltOn(status: FerryHeaders) async throws {
        let stub = FerryStubTransport()
        stub.on("/files", .reply(status: 201, headers: ["Location": "/1"]))
        stub.on("/1") { $0.method == .head ? .reply(headers: status) : .reply(status: 409) }
        var scene = try Scene(url("https://example.test/files"), .tus, content: content.prefix(10))
        scene.session = makeSession(stub)
        try await failure(.uploadStalled) { try await scene.upload() }
    }
}
