import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct UploadCommandTests {
    @Test(arguments: [("--tus", "/uploads/1\n"), ("--resume", "stored")])
    func aRunThatWasKilledIsResumedByTheNext(flag: String, output: String) async throws {
        let server = try await UploadServer("hold")
        let scene = try Scene(server.url(), .automatic)
        let first = try scene.ferry(flag)
        try await server.waitUntilHeld()
        try await scene.waitForJournal()
        try await first.stop()
        #expect(try await scene.ferry(flag).wait().checked().output.hasSuffix(output))
        #expect(try server.hasCompleted(content) && server.offsets.contains { (1_999_999...2_000_000).contains($0) })
        #expect(scene.journals == [])
    }

    @Test func itResumesWithoutBeingAsked() async throws {
        let server = try await UploadServer("reset", "lose")
        let scene = try Scene(server.url(), .automatic)
        let result = try await scene.ferry("-X", "POST").wait().checked()
        #expect(scene.journals == [])
        #expect(try server.hasCompleted(content) && result.errors.contains("reply to it was lost"))
    }

    @Test func aServerWithoutTheDraftIsNotTriedAgain() async throws {
        let server = try await UploadServer("reset", settings: ["interop_version": NSNull()])
        let scene = try Scene(server.url(), .automatic)
        #expect(try await scene.ferry().wait().status != 0)
        #expect(try server.methods == ["PUT"] && scene.folder.names() == ["cargo.zip"])
    }

    @Test func anUnknownOutcomeIsReportedOnce() async throws {
        let server = try await UploadServer("lose", settings: ["drops_completed": true])
        let scene = try Scene(server.url(), .tus)
        let result = try await scene.ferry("--tus").wait()
        #expect(try result.status == 25 && result.errors.contains("may have completed") && server.hasCompleted(content))
        #expect(scene.journals == [])
    }

    @Test func aStateFolderThatCannotBeWrittenOnlyWarns() async throws {
        let server = try await UploadServer()
        let scene = try Scene(server.url(), .tus)
        try scene.folder.write("ferry", "")
        #expect(try await scene.ferry("--tus").wait().checked().errors.contains("could not resume"))
        #expect(try server.hasCompleted(content))
    }

    @Test func flagsThatCannotApplyAreRefused() async throws {
        let server = try await UploadServer()
        let scene = try Scene(server.url(), .tus, content: Data())
        #expect(try await scene.ferry("--metadata", "a=b").wait().status == 2)
        #expect(try await scene.ferry("--tus", "-X", "PUT").wait().status == 2)
        #expect(try await scene.ferry("--no-resume", "--chunk-size", "1M").wait().status == 2)
        #expect(try server.methods == [])
    }

    @Test func survivesSomeRoundsOfFaults() async throws {
        let arguments = [try TestProcess.builtProduct("ferry").path, "--only", "uploads", "--rounds", "4"]
        let script = repositoryRoot.appending(path: "scripts/faults").path
        let result = try await ChildProcess.run(script, arguments, timeout: .seconds(110)).checked()
        #expect(result.output.contains(#""tus background rounds": 1"#), "\(result)")
    }
}
