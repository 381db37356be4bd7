import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

let content = UploadServer.content
let protocols: [FerryUploadOptions.Resumption] = [.automatic, .tus]

/// A file to upload, and how.
struct Scene {
    let folder: TemporaryDirectory
    let file: URL
    var session = makeSession()
    var request: FerryRequest
    var options = FerryUploadOptions()

    init(_ url: URL, _ resumption: FerryUploadOptions.Resumption, content: Data = content, retries: Int = 3) throws {
        folder = try TemporaryDirectory()
        file = try folder.write("cargo.zip", content)
        options.resumption = resumption
        request = FerryRequest(url: url, method: .post)
        request.retryPolicy = .transient(limit: retries)
        request.retryPolicy?.initialDelay = .milliseconds(1)
    }

    @discardableResult
    func upload() async throws -> FerryResponse<Data> {
        try await session.upload(for: request, fromFile: file, options: options)
    }

    /// Starts the upload, and returns when the server holds it and has stopped reading.
    func start(heldBy server: UploadServer) async throws -> FerryTask<FerryResponse<Data>> {
        let task = session.uploadTask(for: request, fromFile: file, options: options)
        task.resume()
        try await server.waitUntilHeld()
        try await eventually("the offer to resume") { task.resumeData != nil }
        return task
    }

    /// The resume data of an upload that is cancelled while it is held, after it has been stored.
    func interrupt(heldBy server: UploadServer) async throws -> FerryUploadResumeData {
        let resumeData = try #require(await start(heldBy: server).cancelProducingResumeData())
        return try FerryUploadResumeData(encoded: resumeData.encoded())
    }

    /// Gives the file other content in place, and leaves its size and modification time as they were.
    func rewrite() throws {
        var status = stat()
        let handle = try FileHandle(forUpdating: file)
        try #require(fstat(handle.fileDescriptor, &status) == 0)
        try handle.write(contentsOf: UploadServer.otherContent)
        try #require(futimens(handle.fileDescriptor, [status.st_atim, status.st_mtim]) == 0)
        try handle.close()
    }

    /// Runs the real command, with its state in the folder.
    func ferry(_ arguments: String...) throws -> ChildProcess {
        try ChildProcess(
            TestProcess.builtProduct("ferry").path, ["upload", file.path, request.url.absoluteString] + arguments,
            environment: ["XDG_STATE_HOME": folder.path])
    }

    var journals: [String] {
        (try? FileManager.default.contentsOfDirectory(atPath: folder.path + "/ferry/uploads")) ?? []
    }

    func waitForJournal() async throws {
        try await eventually("resume data on the disk") {
            try journals.contains { try !folder.read("ferry/uploads/" + $0).isEmpty }
        }
    }
}
