import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ResumeTests {
    @Test(arguments: protocols, ["reset", "cut"])
    func goesOnFromTheServersOffset(resumption: FerryUploadOptions.Resumption, fault: String) async throws {
        let server = try await UploadServer(fault, fault)
        let response = try await Scene(server.url(), resumption).upload()
        #expect(try server.hasCompleted(content) && server.methods.count { $0 == "POST" } == 1)
        #expect(try server.offsets.contains { (3_499_000...3_500_000).contains($0) })
        #expect(response.uploadURL == server.url("/uploads/1"))
        #expect(response.body == Data((resumption == .tus ? "" : "stored").utf8))
    }

    @Test(arguments: protocols) func anotherSessionGoesOnAndCountsFromTheOffset(
        resumption: FerryUploadOptions.Resumption
    ) async throws {
        let server = try await UploadServer("hold", "stall")
        let scene = try Scene(server.url(), resumption)
        let resumeData = try await scene.interrupt(heldBy: server)
        #expect(
            resumeData.file == scene.file && resumeData.url == server.url() && resumeData.bytesExpected == 8_000_000)

        let task = try makeSession().uploadTask(resuming: resumeData)
        task.resume()
        let first = await task.progressUpdates.first { $0.bytesExpectedToSend != nil }
        #expect(first?.bytesExpectedToSend == 8_000_000 && first?.bytesSent ?? 0 >= 1_999_999)
        try await eventually("the PATCH") { try server.offsets.last ?? 0 > 0 }
        let later = try #require(await task.cancelProducingResumeData())

        let last = try makeSession().uploadTask(resuming: later)
        last.resume()
        #expect(try await last.value.status.isSuccess && last.progress.bytesSent == 8_000_000 && last.resumeData == nil)
        #expect(try server.hasCompleted(content) && server.methods.count { $0 == "POST" } == 1)
    }

    @Test(arguments: protocols) func theSameCallGoesOnFromItsFolder(resumption: FerryUploadOptions.Resumption)
        async throws
    {
        let server = try await UploadServer("hold")
        var scene = try Scene(server.url(), resumption)
        scene.options.resumeFolder = scene.folder.file("ferry/uploads")
        let task = try await scene.start(heldBy: server)
        try await scene.waitForJournal()
        try await failure(.destinationBusy) { try await scene.upload() }
        _ = await task.cancelProducingResumeData()

        // As a crash in the middle of a write leaves it.
        let journal = try FileHandle(forWritingTo: scene.folder.file("ferry/uploads/" + scene.journals[0]))
        try journal.seekToEnd()
        try journal.write(contentsOf: Data("\n{\"version\":1,\"dia".utf8))
        try await scene.upload()
        #expect(try server.hasCompleted(content) && server.methods.count { $0 == "POST" } == 1)
        #expect(scene.journals == [])
    }

    @Test(arguments: protocols) func aFileThatChangedMeanwhileStartsAgain(resumption: FerryUploadOptions.Resumption)
        async throws
    {
        let server = try await UploadServer("hold")
        let scene = try Scene(server.url(), resumption)
        let resumeData = try await scene.interrupt(heldBy: server)
        try scene.rewrite()
        try await scene.session.upload(resuming: resumeData)
        #expect(try server.hasCompleted(UploadServer.otherContent) && server.methods.contains("DELETE"))
    }

    @Test(arguments: protocols, ["rewritten", "replaced", "cut short"])
    func aFileThatChangesUnderWayStartsAgain(resumption: FerryUploadOptions.Resumption, change: String) async throws {
        let server = try await UploadServer("hold", settings: ["share": 0.01])
        let scene = try Scene(server.url(), resumption)
        let task = try await scene.start(heldBy: server)
        switch change {
        case "rewritten": try scene.rewrite()
        case "replaced": try scene.folder.write("cargo.zip", UploadServer.otherContent)
        default: try #require(truncate(scene.file.path, 1000) == 0)
        }
        try server.release()
        _ = try await task.value
        #expect(try server.hasCompleted(change == "cut short" ? content.prefix(1000) : UploadServer.otherContent))
    }

    @Test func aFileThatIsDeletedUnderWayStillArrives() async throws {
        let server = try await UploadServer("hold", settings: ["share": 0.01])
        let scene = try Scene(server.url(), .automatic)
        let task = try await scene.start(heldBy: server)
        try FileManager.default.removeItem(at: scene.file)
        try server.release()
        #expect(try await task.value.status == 200 && server.hasCompleted(content))
    }

    @Test(arguments: protocols) func anExpiredUploadStartsAgain(resumption: FerryUploadOptions.Resumption) async throws
    {
        let server = try await UploadServer("expire", settings: ["share": 0.1])
        #expect(try await Scene(server.url(), resumption).upload().uploadURL == server.url("/uploads/2"))
        #expect(try server.hasCompleted(content))
    }

    @Test func soDoesOneThatFitsInTheSocketsBuffer() async throws {
        let server = try await UploadServer("expire")
        try await Scene(server.url(), .tus, content: content.prefix(1000)).upload()
        #expect(try server.hasCompleted(content.prefix(1000)))
    }

    @Test(arguments: protocols) func aLostAnswerIsAskedAbout(resumption: FerryUploadOptions.Resumption) async throws {
        let server = try await UploadServer("lose")
        let response = try await Scene(server.url(), resumption).upload()
        #expect(response.status.isSuccess && response.request.method == .head)
        #expect(try server.hasCompleted(content))
    }

    @Test(arguments: protocols) func anUploadThatMayHaveCompletedIsNotSentAgain(
        resumption: FerryUploadOptions.Resumption
    ) async throws {
        let server = try await UploadServer("lose", settings: ["drops_completed": true])
        let error = try await failure(.uploadOutcomeUnknown, reachedServer: true) {
            try await Scene(server.url(), resumption).upload()
        }
        #expect(try server.hasCompleted(content) && error.uploadResumeData == nil)
    }

    @Test(arguments: [400, 403, 404, 409, 413, 429, 500]) func aRejectionOfTheWholeIsNotTakenForSuccess(status: Int)
        async throws
    {
        let server = try await UploadServer("reset", "reject \(status)")
        let response = try await Scene(server.url(), .automatic).upload()
        #expect(response.status.code == status && response.body == Data("rejected".utf8))
        #expect(try server.hasCompleted(content) && response.url == server.url())

        let tus = try await UploadServer("reject \(status == 409 ? 422 : status)")
        let error = try await failure(.unacceptableStatus) { try await Scene(tus.url(), .tus).upload() }
        #expect(try tus.hasCompleted(content) && error.uploadResumeData == nil)
    }

    @Test(arguments: [404, 409, 410, 423, 500, 503]) func passingRefusalsAreOutlasted(status: Int) async throws {
        let server = try await UploadServer("refuse \(status)", "refuse \(status)")
        try await Scene(server.url(), .tus, content: content.prefix(1000)).upload()
        #expect(try server.hasCompleted(content.prefix(1000)))
        #expect(try server.methods.count { $0 == "POST" } == (status == 404 || status == 410 ? 3 : 1))
    }

    @Test(arguments: [
        ("ignore", FerryError.Code.uploadStalled), ("refuse 410", .uploadStalled), ("refuse 409", .unacceptableStatus),
        ("reset", .connectionLost),
    ])
    func aServerThatMakesNoProgressIsGivenUpOn(fault: String, code: FerryError.Code) async throws {
        let server = try await UploadServer(plan: Array(repeating: fault, count: 30), settings: ["share": 0])
        try await failure(code) { try await Scene(server.url(), .tus, content: content.prefix(1000)).upload() }
        #expect(try server.offsets.count <= 5)
    }

    @Test func aLockOnTheRequestThatBroughtTheOfferIsOutlasted() async throws {
        let server = try await UploadServer("refuse 423")
        #expect(try await Scene(server.url(), .automatic).upload().status == 200 && server.hasCompleted(content))
    }

    @Test func progressStartsTheCountOfRetriesAfresh() async throws {
        let server = try await UploadServer(plan: Array(repeating: "reset", count: 6))
        try await Scene(server.url(), .tus, retries: 1).upload()
        #expect(try server.hasCompleted(content))
    }

    @Test func withoutRetriesTheErrorHasTheResumeData() async throws {
        let server = try await UploadServer("reset")
        let scene = try Scene(server.url(), .automatic, retries: 0)
        let error = try await failure(.connectionLost) { try await scene.upload() }
        try await scene.session.discardUpload(#require(error.uploadResumeData))
        #expect(try server.methods == ["POST", "DELETE"])
    }

    @Test(arguments: [true, false]) func aRedirectIsTheResultOnlyIfTheUploadIsComplete(hasHook: Bool) async throws {
        for fault in ["refuse 303", "reject 303"] {
            let server = try await UploadServer("reset", fault)
            var scene = try Scene(server.url(), .automatic)
            scene.request.method = .put
            if hasHook { scene.request.redirectPolicy = .follow { $0.request } }
            #expect(try await scene.upload().body == Data((fault == "refuse 303" ? "stored" : "page").utf8))
            #expect(try server.hasCompleted(content))
        }
    }

    @Test func resumeDataThatTheServerNoLongerHonoursStartsAgain() async throws {
        let server = try await FerryFaultyServer()
        server.on(
            "/files", .reply(status: 201, headers: ["Location": "/1"]), .reply(status: 201, headers: ["Location": "/2"])
        )
        server.on("/1") { $0.method == .patch ? .close : .reply(status: 405) }
        server.on(
            "/2", .reply(status: 204, headers: ["Upload-Offset": "1"]),
            .reply(status: 204, headers: ["Upload-Offset": "2"]))
        #expect(
            try await Scene(server.url("/files"), .tus, content: Data([7, 8])).upload().uploadURL == server.url("/2"))
    }

    @Test func anUploadWhoseServerHasGoneStartsAgainOnceTheEndpointAnswers() async throws {
        let (server, vacant) = (try await FerryFaultyServer(), try ReservedPort())
        let locations = ["http://127.0.0.1:\(vacant.number)/1", "/2"]
        server.on(
            "/files", .reply(status: 201, headers: ["Location": locations[0]]), .reply(status: 503),
            .reply(status: 204),
            .reply(status: 201, headers: ["Location": locations[1]]))
        server.on(
            "/2", .reply(status: 204, headers: ["Upload-Offset": "1"]),
            .reply(status: 204, headers: ["Upload-Offset": "2"]))
        var scene = try Scene(server.url("/files"), .tus, content: Data([7, 8]), retries: 1)
        scene.options.resumeFolder = scene.folder.url
        for _ in 0..<2 {
            #expect(try await failure(.cannotConnect) { try await scene.upload() }.uploadResumeData != nil)
        }
        #expect(try await scene.upload().uploadURL == server.url("/2"))
        #expect(server.requests.map(\.method) == [.post, .options, .options, .post, .patch, .patch])
    }

    @Test func anOrdinaryRequestThatIsSentAgainCarriesTheFileAsItIsThen() async throws {
        let (server, gate) = (try await FerryFaultyServer(), FerryFaultyServer.Gate())
        server.on("/", .wait(for: gate) + .reply(status: 307, headers: ["Location": "/next"]))
        server.on("/next", .reply("ok"))
        let scene = try Scene(server.url(), .automatic, content: Data("short".utf8))
        async let response = scene.upload()
        try await server.wait { $0.requests.first?.isComplete == true }
        try Data("rather longer".utf8).write(to: scene.file)
        gate.open()
        #expect(try await response.status == 200 && server.requests.last?.body == Data("rather longer".utf8))
    }

    @Test func aPipeIsNeverSentAgainAsAnEmptyFile() async throws {
        let server = try await FerryFaultyServer()
        server.on("/", .reply(status: 503), .reply("ok"))
        let result = try await ChildProcess.run(
            TestProcess.builtProduct("ferry").path,
            ["upload", "--retry", "2", "--no-resume", "/dev/stdin", "\(server.url())"], input: Data("hello".utf8))
        #expect(result.status == 22 && server.requests.map(\.body) == [Data("hello".utf8)])
    }
}
