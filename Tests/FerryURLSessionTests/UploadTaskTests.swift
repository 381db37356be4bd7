import FerryTestSupport
import FerryURLSession
import Foundation
import Testing

@Suite struct UploadTaskTests {
    let recorder = Recorder()
    let folder: TemporaryDirectory
    let file: URL

    init() throws {
        folder = try TemporaryDirectory()
        file = try folder.write("cargo", UploadServer.content)
    }

    private func heldTask(at server: UploadServer) async throws -> URLSessionUploadTask {
        var request = URLRequest(url: server.url())
        request.setValue("key", forHTTPHeaderField: "X-Key")
        let task = makeSession(delegate: recorder).uploadTask(with: request, fromFile: file)
        task.resume()
        try await server.waitUntilHeld()
        try await recorder.wait(for: "informational")
        return task
    }

    @Test func anUploadResumesByItself() async throws {
        let server = try await UploadServer("reset")
        let (data, response) = try await makeSession().upload(for: URLRequest(url: server.url()), fromFile: file)
        #expect(data.text == "stored" && response.status == 200)
        #expect(try server.hasCompleted(UploadServer.content) && server.offsets.first == 2_000_000)
    }

    @Test func aCancelledUploadGoesOnInAnotherSession() async throws {
        let server = try await UploadServer("hold")
        let task = try await heldTask(at: server)
        let data = try #require(await task.cancelByProducingResumeData())
        #expect((task.error as? URLError)?.uploadTaskResumeData == data)

        let second = Recorder()
        try await second.run(makeSession(delegate: second).uploadTask(withResumeData: data))
        #expect(second.log.data.text == "stored")
        #expect(second.log.sent.allSatisfy { $0[1] >= 2_000_000 } && second.log.sent.last?[1] == 8_000_000)
        #expect(try server.hasCompleted(UploadServer.content) && server.requests.last?.headers["x-key"] == "key")
        #expect(try server.methods.count { $0 == "POST" } == 1)
    }

    @Test func aPlainCancellationGivesNoResumeData() async throws {
        let server = try await UploadServer("hold")
        let task = try await heldTask(at: server)
        task.cancel()
        try await recorder.wait(for: "complete")
        #expect((task.error as? URLError).map { $0.uploadTaskResumeData == nil } == true)
    }

    @Test func aFailureGivesResumeDataOnlyIfTheServerOffersThat() async throws {
        let server = try await UploadServer("reset", "refuse 403")
        let error = await failure { try await makeSession().upload(for: URLRequest(url: server.url()), fromFile: file) }
        let data = try #require(error?.uploadTaskResumeData)
        try await recorder.run(makeSession(delegate: recorder).uploadTask(withResumeData: data))
        #expect(try server.hasCompleted(UploadServer.content) && error?.downloadTaskResumeData == nil)

        let plain = try await UploadServer("reset", settings: ["interop_version": NSNull()])
        let lost = await failure { try await makeSession().upload(for: URLRequest(url: plain.url()), fromFile: file) }
        #expect(
            try lost?.code == .networkConnectionLost && lost?.uploadTaskResumeData == nil && plain.methods == ["POST"])
    }

    @Test func resumeDataOfTheFirstVersionIsRead() async throws {
        let server = try await UploadServer()
        let time = #"{"seconds":1,"nanoseconds":2}"#
        let data = Data(
            """
            {"version":1,"method":"PUT","request":{"url":"\(server.url())","headers":{"X-Key":"key"},"usesCookies":true,
            "allowsCellular":true,"allowsMetered":true,"timeout":60},"upload":{"version":1,"dialect":"draft-6",
            "location":{"address":"\(server.url("/uploads/9"))","borrowed":[]},"path":"\(file.path)",
            "file":{"size":8000000,"inode":1,"modified":\(time),"changed":\(time)},"offset":5,"mayBeComplete":false}}
            """.utf8)
        try await recorder.run(makeSession(delegate: recorder).uploadTask(withResumeData: data))
        #expect(
            try server.requests.map { "\($0.method) \($0.path) \($0.headers["x-key"] ?? "")" } == [
                "DELETE /uploads/9 key", "PUT /files key",
            ])
    }
}
