import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct TaskTests {
    let session = FerrySession()

    @Test func doesNothingUntilResumed() async throws {
        let server = try await FerryFaultyServer.playing(.reply("ok"))
        let task = session.dataTask(for: FerryRequest(url: server.url("/task")))
        _ = try await session.data(from: server.url("/other"))
        #expect(task.state == .ready)
        task.resume()
        #expect(try await task.value.text() == "ok")
        task.cancel()
        task.resume()
        #expect(task.state == .succeeded)
        #expect(server.requests.map(\.path) == ["/other", "/task"])
    }

    @Test func suspendingNeitherRepeatsAPostNorDoublesItsReply() async throws {
        let gate = FerryFaultyServer.Gate()
        let server = try await FerryFaultyServer.playing(
            .reply(body: .generated(30_000)).after(bytes: 9000, .wait(for: gate)))
        let task = session.started(.post(server.url()))
        try await eventually { task.progress.bytesReceived == 9000 }
        task.suspend()
        task.suspend()
        gate.open()
        #expect(try await steadyValue { Int(task.progress.bytesReceived) } == 9000)
        #expect(task.state == .suspended)
        #expect(session.activeRequestCount == 0)
        task.resume()
        #expect(try await task.value.body == pattern(30_000))
        #expect(server.requests.count == 1)
    }

    #if FERRY_ENGINE
        @Test(arguments: [false, true]) func suspendingHoldsAnUpload(isCancelled: Bool) async throws {
            let server = try await FerryFaultyServer.playing(.reply("ok"))
            let (chunks, feed) = AsyncStream.makeStream(of: Data.self)
            let task = session.started(.post(server.url(), .stream(chunks)))
            feed.yield(Data("one".utf8))
            try await eventually { task.progress.bytesSent == 3 }
            task.suspend()
            feed.yield(Data("two".utf8))
            feed.finish()
            #expect(try await steadyValue { Int(task.progress.bytesSent) } == 3)
            if isCancelled {
                task.cancel()
                await cancellation { try await task.value }
            } else {
                task.resume()
                _ = try await task.value
                #expect(server.requests.map(\.text) == ["onetwo"])
            }
        }
    #endif

    @Test func reportsProgressBothWaysForTheFinalResponse() async throws {
        let gate = FerryFaultyServer.Gate()
        let server = try await FerryFaultyServer.playing(
            .redirect(307, to: "/b"), .reply(body: .generated(2000)).after(bytes: 500, .wait(for: gate)))
        let task = session.started(.post(server.url("/a"), .generated(1 << 20)))
        var updates: [FerryProgress] = []
        for await progress in task.progressUpdates {
            updates.append(progress)
            if progress.fractionReceived == 0.25 { gate.open() }
        }
        #expect(updates.map(\.bytesReceived) == updates.map(\.bytesReceived).sorted())
        #expect(Set(updates.compactMap(\.bytesExpectedToReceive)) == [2000])
        #expect(updates.last.map { [$0.bytesSent, $0.bytesReceived] } == [1 << 20, 2000])
        #expect(updates.last?.fractionSent == 1)
        #expect([task.originalRequest.url, task.currentRequest.url] == [server.url("/a"), server.url("/b")])
    }

    @Test func completesOnTheChosenQueue() async throws {
        let (server, folder) = (try await FerryFaultyServer.playing(.reply("ok")), try TemporaryDirectory())
        let (request, results) = (FerryRequest(url: server.url()), Shared<[Int?]>([]))
        for queue in [DispatchQueue.main, DispatchQueue(label: "own")] {
            session.dataTask(for: request, queue: queue) { result in
                dispatchPrecondition(condition: .onQueue(queue))
                results.update { $0.append(try? result.get().status.code) }
            }.resume()
            session.downloadTask(for: request, to: folder.file("file"), queue: queue) { result in
                dispatchPrecondition(condition: .onQueue(queue))
                results.update { $0.append(try? result.get().status.code) }
            }.resume()
        }
        try await eventually { results.value.count == 4 }
        #expect(results.value == [200, 200, 200, 200])
        #expect(try folder.read("file") == Data("ok".utf8))
    }

    @Test func aTaskThatIsDroppedUnstartedIsCancelled() async throws {
        let (server, isCancelled) = (try await FerryFaultyServer(), Shared(false))
        _ = session.dataTask(for: FerryRequest(url: server.url()), queue: .global()) { result in
            if case .failure(is CancellationError) = result { isCancelled.update { $0 = true } }
        }
        try await eventually { isCancelled.value && session.tasks.isEmpty }
        #expect(server.connectionCount == 0)
    }

    @Test func cancellingReachesAClosureAndRemovesAPartialFile() async throws {
        let server = try await FerryFaultyServer.playing(.reply("all of it").after(bytes: 3, .stall))
        let (request, folder) = (FerryRequest(url: server.url()), try TemporaryDirectory())
        let stream: FerryTask<Int> = session.streamTask(for: request) { _ in try await forever() }
        let download = session.downloadTask(for: request, to: folder.file("file"))
        stream.resume()
        download.resume()
        try await eventually { download.progress.bytesReceived == 3 && stream.progress.bytesExpectedToReceive == 9 }
        stream.cancel()
        let waiter = Task { try await download.value }
        waiter.cancel()
        await cancellation { try await stream.value }
        await cancellation { try await waiter.value }
        #expect([stream.state, download.state] == [.cancelled, .cancelled])
        #expect(try folder.names().isEmpty)
    }

    @Test func listsCountsAndCancelsEveryLoad() async throws {
        let server = try await FerryFaultyServer.playing(.stall, .stall, .reply("ok"))
        var counts = session.activeRequestCounts.makeAsyncIterator()
        #expect(await counts.next(isolation: nil) == 0)
        let unstarted = session.dataTask(for: FerryRequest(url: server.url("/0")))
        let running = session.started(server.url("/1"))
        let call = Task { try await session.data(from: server.url("/2")) }
        try await server.request(2)
        #expect(session.tasks.map(\.originalRequest.url.path) == ["/0", "/1", "/2"])
        #expect(session.tasks.prefix(2).map(\.id) == [unstarted.id, running.id])
        #expect(await counts.next(isolation: nil) == 2)

        let listed = session.tasks
        session.cancelAll()
        for task in listed { await cancellation { try await task.value } }
        await cancellation { try await call.value }
        #expect(await counts.next(isolation: nil) == 0)
        #expect(session.tasks.isEmpty)
        #expect(try await session.text(server.url()) == "ok")
    }

    #if FERRY_ENGINE
        @Test func finishesStartedLoadsWhenInvalidated() async throws {
            let gate = FerryFaultyServer.Gate()
            let server = try await FerryFaultyServer.playing(.wait(for: gate) + .redirect(to: "/b"), .reply("ok"))
            let (running, unstarted) = (session.started(server.url()), session.dataTask(for: .post(server.url())))
            try await server.request(1)
            let invalidation = Task { await session.finishTasksAndInvalidate() }
            try await failure(.sessionInvalidated, reachedServer: false) { try await unstarted.value }
            try await failure(.sessionInvalidated, reachedServer: false) { try await session.text(server.url()) }
            try await failure(.sessionInvalidated) { try await session.started(server.url()).value }
            gate.open()
            await invalidation.value
            #expect(running.state == .succeeded)
            try await eventually { server.openConnectionCount == 0 }
            #expect(await session.activeRequestCounts.reduce(into: []) { $0.append($1) } == [0])
        }
    #endif

    @Test func invalidatingCancelsButSparesTheSharedSession() async throws {
        let server = try await FerryFaultyServer.playing(.stall, .reply("ok"))
        let task = session.started(server.url())
        try await server.request(1)
        session.invalidateAndCancel()
        await cancellation { try await task.value }
        FerrySession.shared.invalidateAndCancel()
        #expect(try await FerrySession.shared.text(server.url()) == "ok")
    }
}
