import FerryTestSupport
import Foundation
import Testing

@testable import FerryTransfers

struct RuleTests {
    let now = Date(timeIntervalSince1970: 1000)

    @Test(arguments: 1...5 as ClosedRange<UInt64>) func theScheduleAgreesWithASortedList(seed: UInt64) {
        var chance = SeededGenerator(seed: seed)
        var (schedule, time) = (Schedule(), now)
        var waiting: [Int64: (priority: Int, needs: Conditions, start: Date)] = [:]
        var running: Set<Int64> = []
        schedule.limit = 3
        for _ in 0..<3000 {
            let number = Int64.random(in: 1...30, using: &chance)
            let conditions = Conditions(rawValue: .random(in: 0...7, using: &chance))
            switch Int.random(in: 0...5, using: &chance) {
            case 0, 1:
                let priority = [Int.min, 0, 1, Int.max][.random(in: 0...3, using: &chance)]
                let start = time + Double(Int.random(in: -5...5, using: &chance))
                schedule.enter(number, priority: priority, needs: conditions, start: start)
                waiting[number] = (priority, conditions, start)
                running.remove(number)
            case 2:
                schedule.remove(number)
                waiting[number] = nil
                running.remove(number)
            case 3: (schedule.conditions, time) = (conditions, time + 1)
            default:
                let best = waiting.filter { $1.start <= time && schedule.conditions.isSuperset(of: $1.needs) }
                    .max { ($0.value.priority, $1.key) < ($1.value.priority, $0.key) }
                let expected = running.count < 3 ? best?.key : nil
                #expect(schedule.next(at: time) == expected)
                #expect(schedule.nextStart == waiting.values.map(\.start).filter { $0 > time }.min())
                guard let expected else { continue }
                waiting[expected] = nil
                running.insert(expected)
            }
        }
    }

    @Test func backsOffUpToALimitAndThenGivesUp() throws {
        var record = Record(id: "a", kind: .download, url: try #require(URL(string: "http://a.test/")), path: "/a")
        var waits: [Double] = []
        var policy = FerryRetryPolicy.transfers
        policy.limit = 12
        while !record.state.isFinished {
            let error = FerryError(.cannotConnect, "no")
            record = Verdict(on: .failure(error), of: record, policy: policy, now: now, chance: 1).record
            if let start = record.start { waits.append(start.timeIntervalSince(now)) }
        }
        #expect(waits == [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600])
        #expect(record.state == .failed)
    }

    @Test(arguments: [true, false]) func repeatsAPostOnlyIfNoServerHasSeenIt(wasSeen: Bool) throws {
        var record = Record(id: "a", kind: .upload, url: try #require(URL(string: "http://a.test/")), path: "/a")
        record.isRepeatable = false
        var error = FerryError(.connectionLost, "no")
        error.mayHaveReachedServer = wasSeen
        for outcome in [Outcome.failure(error), .offline(error)] {
            let verdict = Verdict(on: outcome, of: record, policy: .transfers, now: now, chance: 0)
            #expect(verdict.record.state.isFinished == wasSeen)
        }
    }

    @Test func measuresTheRateWithoutBytesFromAnEarlierAttempt() {
        var meter = RateMeter()
        for (second, bytes) in [0, 5000, 5100, 5200].enumerated() { meter.note(Int64(bytes), at: .seconds(second)) }
        var tally = Tally()
        (tally.bytes, tally.total) = (5200, 6200)
        #expect(FerryTransferProgress(tally, bytesPerSecond: meter.bytesPerSecond).timeLeft == .seconds(10))
    }
}
