import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// Against tuspyserver, which owes nothing to Ferry's reading of the protocol.
@Suite(.serialized) struct TusServerTests {
    private static let script = """
        import json, shutil, socket, fastapi, tuspyserver, uvicorn

        def complete(path, metadata):
            shutil.copy(path, "completed")
            with open("completions", "a") as log:
                print(json.dumps(metadata, sort_keys=True, ensure_ascii=False), file=log)

        async def provide_hook():
            return complete

        app = fastapi.FastAPI()
        app.include_router(tuspyserver.create_tus_router(
            files_dir="store", max_size=9_000_000, upload_complete_dep=provide_hook, strict_offset_validation=True))
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1])
        uvicorn.Server(uvicorn.Config(app)).run([listener])
        """

    private let server: PythonServer

    init() async throws {
        let venv = try await ChildProcess.run(
            repositoryRoot.appending(path: "scripts/venv").path, ["tuspyserver==4.4.3", "uvicorn==0.58.0"],
            timeout: .seconds(600)
        ).checked()
        server = try await PythonServer(script: Self.script, interpreter: venv.output.dropLast() + "/bin/python")
    }

    private func expectCompletedOnce(
        _ content: Data, creations: Int, sourceLocation: SourceLocation = #_sourceLocation
    ) async throws {
        let isWhole = try server.root.read("completed") == content
        #expect(isWhole, sourceLocation: sourceLocation)
        #expect(try server.root.read("completions").count { $0 == 10 } == 1, sourceLocation: sourceLocation)
        try await eventually("\(creations) in the log") {
            server.process.output.ranges(of: "201 Created").count == creations
        }
    }

    /// Kills a slow upload when the server has some of it.
    private func killUpload(of scene: Scene) async throws {
        let run = try scene.ferry("--tus", "--limit-rate", "200K")
        try await run.waitUntil("send some") {
            let names = (try? FileManager.default.contentsOfDirectory(atPath: server.root.file("store").path)) ?? []
            return names.contains { !$0.contains(".") && (try? server.root.read("store/" + $0))?.isEmpty == false }
        }
        try await run.stop()
    }

    @Test(arguments: [0, 1, 8_000_000]) func takesAFileAndItsMetadata(size: Int) async throws {
        let scene = try Scene(server.url("/files/"), .tus, content: content.prefix(size))
        let result = try await scene.ferry("--tus", "--metadata", "title=é, b=c").wait().checked()
        #expect(result.output.hasPrefix(server.url("/files/").absoluteString))
        try await expectCompletedOnce(content.prefix(size), creations: 1)
        #expect(
            String(decoding: try server.root.read("completions"), as: UTF8.self)
                == #"{"filename": "cargo.zip", "filetype": "application/zip", "title": "é, b=c"}"# + "\n")
    }

    @Test func resumesAfterAKill() async throws {
        let scene = try Scene(server.url("/files"), .tus)
        try await killUpload(of: scene)
        try await scene.ferry("--tus", "--chunk-size", "1M").wait().checked()
        try await expectCompletedOnce(content, creations: 1)
    }

    @Test func startsAgainWithAChangedFile() async throws {
        let scene = try Scene(server.url("/files"), .tus)
        try await killUpload(of: scene)
        try scene.rewrite()
        try await scene.ferry("--tus").wait().checked()
        try await expectCompletedOnce(UploadServer.otherContent, creations: 2)
    }

    @Test func startsAgainWhenTheUploadIsGone() async throws {
        let scene = try Scene(server.url("/files"), .tus, content: content.prefix(1000))
        var session = FerrySession.Configuration()
        session.middleware = [FailsToAppend()]
        let error = await failure {
            try await FerrySession(configuration: session).upload(
                for: scene.request, fromFile: scene.file, options: scene.options)
        }
        let resumeData = try #require(error?.uploadResumeData)
        try await scene.session.discardUpload(resumeData)
        try await scene.session.upload(resuming: resumeData)
        try await expectCompletedOnce(content.prefix(1000), creations: 2)
    }

    @Test func itsLimitIsReadBeforeAnythingIsSent() async throws {
        try await failure(.uploadTooLarge) {
            try await Scene(server.url("/files/"), .tus, content: content + content).upload()
        }
    }
}

private struct FailsToAppend: FerryMiddleware {
    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        guard request.method != .patch else { throw FerryError(.connectionLost, "The connection was lost") }
        return try await next.send(request)
    }
}
