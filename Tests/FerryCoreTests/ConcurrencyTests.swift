import Dispatch
import FerryTestSupport
import Foundation
import Synchronization
import Testing

@testable import FerryCore

@Suite(.timeLimit(.minutes(1))) struct PromiseTests {
    @Test func theFirstResultWins() async throws {
        let promise = Promise<Int>()
        promise.settle(.success(1))
        promise.interrupt(with: CancellationError())
        #expect(try await promise.value() == 1)
    }

    @Test func endsOnceWhenCancellationRacesTheResult() async throws {
        for number in 0..<500 {
            let promise = Promise<Int>()
            let waiter = Task { try await promise.value() }
            Task { promise.settle(.success(number)) }
            waiter.cancel()
            let result = try? await waiter.value
            #expect(result == (try? await promise.value()))
        }
    }

    @Test func aQueueKeepsItsOrder() {
        var random = SeededGenerator(seed: 1)
        var (queue, model) = (Queue<Int>(), [Int]())
        for number in 0..<1000 {
            switch Int.random(in: 0..<4, using: &random) {
            case 0:
                queue.append(number)
                model.append(number)
            case 1:
                queue.prepend(number)
                model.insert(number, at: 0)
            default: #expect(queue.popFirst() == (model.isEmpty ? nil : model.removeFirst()))
            }
            #expect(queue.first == model.first && queue.count == model.count)
        }
    }
}

@Suite(.timeLimit(.minutes(1))) struct BlockingPoolTests {
    @Test func runsEveryJobOnNoMoreThanItsThreads() async throws {
        let pool = BlockingPool(maximumThreads: 3)
        let threads = try await withThrowingTaskGroup(of: pthread_t.self) { group in
            for _ in 0..<500 { group.addTask { try await pool.run { pthread_self() } } }
            return try await group.reduce(into: []) { $0.append($1) }
        }
        #expect(threads.count == 500 && Set(threads).count <= 3)
    }

    @Test func noJobOfABurstWaitsBehindOneThatBlocks() async throws {
        let (pool, gate) = (BlockingPool(maximumThreads: 8), DispatchSemaphore(value: 0))
        // The first round starts the threads, and the others wake them.
        for _ in 0..<50 {
            for _ in 0..<7 { try pool.submit { gate.wait() } }
            #expect(try await pool.runAbandonably { true })
            for _ in 0..<7 { gate.signal() }
        }
    }

    @Test func anAbandonedJobThatHasNotStartedNeverRuns() async throws {
        let pool = BlockingPool(maximumThreads: 1)
        let (gate, ran) = (DispatchSemaphore(value: 0), Promise<Void>())
        try pool.submit { gate.wait() }
        let task = Task { try await pool.runAbandonably { ran.settle(.success(())) } }
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        gate.signal()
        #expect(try await pool.run { !ran.isSettled })
    }

    @Test func runOutlastsCancellation() async throws {
        let gate = DispatchSemaphore(value: 0)
        let task = Task { try await BlockingPool.disk.run { gate.wait(timeout: .distantFuture) == .success } }
        task.cancel()
        gate.signal()
        #expect(try await task.value)
    }
}

@Suite(.timeLimit(.minutes(1))) struct LoadControlTests {
    let load: LoadControl
    let late = FerryError(.totalTimedOut, "Late")

    init() throws { load = LoadControl(request: FerryRequest(url: try url("http://a.test/"))) }

    func pausedTask() async throws -> Task<Void, any Error> {
        load.suspend()
        let task = Task { try await load.checkpoint() }
        try await eventually { load.state.withLock { $0.watcher != nil } }
        return task
    }

    @Test func aCheckpointWaitsForResume() async throws {
        let task = try await pausedTask()
        load.resume()
        try await task.value
        #expect(load.phase == .running)
    }

    @Test func theFirstInterruptionEndsEveryWaitNowAndLater() async throws {
        let task = try await pausedTask()
        load.interrupt(with: late)
        load.interrupt(with: CancellationError())
        #expect(try await code { try await task.value } == .totalTimedOut)
        #expect(try await code { try await load.checkpoint() } == .totalTimedOut)
        #expect(try await code { try await load.interruptibly { 1 } } == .totalTimedOut)
    }

    @Test func anInterruptionDoesNotWaitForWorkThatIgnoresIt() async throws {
        let never = Promise<Void>()
        let result = try await code {
            try await load.interruptibly {
                load.interrupt(with: late)
                try await never.valueIgnoringCancellation()
            }
        }
        #expect(result == .totalTimedOut)
        never.settle(.success(()))
    }

    @Test func finishingReleasesAGateThatIsNotWatchedYet() {
        let gate = Promise<Void>()
        load.state.withLock { $0.gates.append(gate) }
        load.finish(error: late)
        #expect(gate.isSettled)
    }

    @Test func theFirstEndingStays() {
        load.finish(error: CancellationError())
        load.finish(error: nil)
        load.suspend()
        load.resume()
        #expect(load.phase == .cancelled)
    }

    @Test func progressShowsOnlyTheFinalResponseAndEndsWithTheLoad() async throws {
        load.noteResponse(received: 5, of: 10)
        let start = load.progress
        #expect(start.bytesReceived == 0 && load.hasReachedServer)
        async let next = load.progress(after: start)
        load.noteResponseIsFinal()
        let half = await next
        #expect(half?.fractionReceived == 0.5)
        async let last = load.progress(after: half)
        load.finish(error: nil)
        #expect(await last == nil)
    }
}
