import FerryCore
import FerrySockets
import FerryTestSupport
import Testing

@LoopActor
@Suite struct LoopTests {
    @LoopActor final class Log { var entries: [Int] = [] }

    @Test(arguments: 1...3 as ClosedRange<UInt64>)
    func timersFireInOrderAfterBeingMovedAndCancelled(seed: UInt64) async throws {
        var random = SeededGenerator(seed: seed)
        let (log, start) = (Log(), Uptime.now)
        let timers = (0..<300).map { index in LoopTimer { log.entries.append(index) } }
        var expected: [Int: Int] = [:]
        // Each move is to an earlier moment than all before it, so no two timers share one.
        for rank in (0..<900).reversed() {
            let index = Int.random(in: timers.indices, using: &random)
            guard timers[index].handler != nil else { continue }
            expected[index] = rank % 7 == 0 ? nil : rank
            if rank % 7 == 0 {
                timers[index].cancel()
            } else {
                timers[index].schedule(at: start.after(.microseconds(rank)))
            }
        }
        try await Promise<Void>().value(until: start.after(.milliseconds(2)))
        #expect(log.entries == expected.sorted { $0.value < $1.value }.map(\.key))
    }

    @Test func aPostponedTimerFiresOnceAndNotEarly() async throws {
        let (log, start) = (Log(), Uptime.now)
        let timer = LoopTimer { log.entries.append(Int((Uptime.now - start) / .milliseconds(1))) }
        timer.schedule(at: start.after(.milliseconds(1)))
        timer.schedule(at: start.after(.milliseconds(30)))
        let disarmed = LoopTimer { log.entries.append(-1) }
        disarmed.schedule(at: start)
        disarmed.schedule(at: .never)
        try await eventually { !log.entries.isEmpty }
        #expect(log.entries.count == 1 && log.entries[0] >= 30)
    }

    @Test func aTimerThatKeepsAskingForThePastDoesNotStopTheLoop() async throws {
        let log = Log()
        let timer = LoopTimer()
        timer.handler = {
            log.entries.append(0)
            if log.entries.count == 1 { EventLoop.shared.enqueue { timer.cancel() } }
            if log.entries.count < 1000 { timer.schedule(at: Uptime(nanoseconds: 0)) }
        }
        timer.schedule(at: .now)
        try await eventually { timer.handler == nil }
        #expect(log.entries.count < 1000)
    }

    @Test func aYieldThatLosesTheCoreIsNotSoonRepeated() {
        func time(_ microseconds: Int64) -> Uptime { Uptime(nanoseconds: microseconds * 1000) }
        var policy = BatchPolicy()
        policy.noteBatch(at: time(1000))
        #expect(policy.isLoaded(at: time(2999)) && !policy.isLoaded(at: time(3000)))
        policy.noteYield(from: time(1000), to: time(1400))
        #expect(policy.shouldYield(at: time(1500)))
        policy.noteYield(from: time(2000), to: time(5000))
        #expect(!policy.shouldYield(at: time(304_000)) && policy.shouldYield(at: time(305_000)))
    }

    @Test func costlyStepsGoOneAtATimeUnlessTheyWouldStarve() {
        func time(_ milliseconds: Int64) -> Uptime { Uptime(nanoseconds: milliseconds * 1_000_000) }
        var steps = CostlySteps<Int>()
        #expect(steps.deadline == .never)
        for step in 0..<20 { steps.add(step, startsConnection: true, at: time(100)) }
        #expect(steps.deadline <= time(100) && steps.release(at: time(100)) == [0])
        #expect(steps.release(at: time(107)).isEmpty && steps.deadline == time(108))
        #expect(steps.release(at: time(108)) == [1])
        steps.noteArrival()
        #expect(steps.release(at: time(111)) == [2])
        steps.noteArrival()
        #expect(steps.release(at: time(135)) == [3, 4, 5, 6])
        #expect(steps.release(at: time(9000)) == Array(7..<15))
        steps.add(99, startsConnection: false, at: time(9000))
        #expect(steps.release(at: time(9016)) == [99, 15])
    }

    @Test func aTimerSetFromAnotherThreadWakesTheSleepingLoop() async {
        // In a process of its own, where nothing else wakes the loop.
        await #expect(processExitsWith: .success) {
            try EventLoop.shared.start()
            try await Task.sleep(for: .milliseconds(20))
            let fired = Promise<Void>()
            EventLoop.shared.runOrEnqueue {
                LoopTimer { fired.settle(.success(())) }.schedule(at: Uptime.now.after(.milliseconds(1)))
            }
            try await eventually { fired.isSettled }
        }
    }

    @Test func workFromManyThreadsRunsOnceEach() async throws {
        let log = Log()
        await withTaskGroup { group in
            for worker in 0..<4 {
                group.addTask {
                    for item in 0..<1000 { EventLoop.shared.runOrEnqueue { log.entries.append(worker * 1000 + item) } }
                }
            }
        }
        try await eventually { log.entries.count >= 4000 }
        #expect(log.entries.sorted() == Array(0..<4000))
    }
}
