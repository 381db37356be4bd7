import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTransfers

@Suite struct QueuedUploadTests {
    private func upload(
        to server: UploadServer, in scene: Scene, by resumption: FerryUploadOptions.Resumption, retries: Int = 3
    ) throws -> FerryTransferRequest {
        var request = FerryRequest(url: server.url(), method: .post)
        request.retryPolicy = .transient(limit: retries)
        request.retryPolicy?.initialDelay = .milliseconds(1)
        var transfer = FerryTransferRequest.upload(
            for: request, fromFile: try scene.folder.write("sent", UploadServer.content))
        transfer.uploadOptions.resumption = resumption
        return transfer
    }

    private func hold(_ id: String, in queue: FerryTransferQueue, by server: UploadServer) async throws {
        try await server.waitUntilHeld()
        try await eventually("the offer to resume") { try await queue.transfer(id).record.isRepeatable }
    }

    @Test(arguments: [FerryUploadOptions.Resumption.automatic, .tus])
    func aPostGoesOnAfterTheQueueIsReopened(resumption: FerryUploadOptions.Resumption) async throws {
        let scene = try await Scene()
        let server = try await UploadServer(
            "hold", "reset", "refuse 423", "refuse 423", "lose", settings: ["location_suffix": "?token=capability"])
        let first = try await scene.open()
        let id = try await first.add(upload(to: server, in: scene, by: resumption))
        try await hold(id, in: first, by: server)
        await first.close()
        #expect(try await scene.journalHolds("capability"))

        let second = try await scene.open()
        let transfer = try await second.wait(for: id)
        #expect(transfer.state == .succeeded && transfer.progress.bytes == 8_000_000)
        #expect(transfer.uploadURL == server.url("/uploads/1"))
        #expect(try server.hasCompleted(UploadServer.content) && server.methods.count { $0 == "POST" } == 1)
        #expect(try await !scene.journalHolds("capability"))
        await second.close()
    }

    @Test func aPostThatCanBeResumedCanBePausedAndIsDeletedWhenCancelled() async throws {
        let scene = try await Scene()
        let server = try await UploadServer("hold")
        let queue = try await scene.open()
        let id = try await queue.add(upload(to: server, in: scene, by: .automatic))
        try await hold(id, in: queue, by: server)
        try await queue.pause(id)
        try await queue.cancel(id)
        try await eventually("the DELETE") { try server.methods == ["POST", "DELETE"] }
        await queue.close()
    }

    @Test func aSecretUploadThatHasFailedGoesOnWhenItIsAddedAgain() async throws {
        let scene = try await Scene()
        let server = try await UploadServer("lose")
        let queue = try await scene.open()
        var transfer = try upload(to: server, in: scene, by: .tus, retries: 0)
        transfer.request.credential = FerryCredential(token: "first")
        #expect(try await queue.wait(for: queue.add(transfer)).state == .failed)
        transfer.request.credential = FerryCredential(token: "second")
        #expect(try await queue.wait(for: queue.add(transfer)).state == .succeeded)
        #expect(try server.hasCompleted(UploadServer.content))
        await queue.close()
    }

    @Test func anUnknownOutcomeIsSentAgainOnlyWhenAsked() async throws {
        let scene = try await Scene()
        let server = try await UploadServer("lose", settings: ["drops_completed": true])
        let queue = try await scene.open()
        let id = try await queue.add(upload(to: server, in: scene, by: .tus))
        #expect(try await queue.wait(for: id).error?.code == .uploadOutcomeUnknown)
        #expect(try server.hasCompleted(UploadServer.content))
        try await queue.resume(id)
        #expect(try await queue.wait(for: id).state == .succeeded)
        await queue.close()
    }
}
