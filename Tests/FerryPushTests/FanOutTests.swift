import FerryPush
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

@Suite struct FanOutTests {
    private struct Stop: Error {}

    @Test func tokensAreReadOnlyAsFastAsResultsAreTaken() async throws {
        let apns = try await FerryStandInAPNs()
        let read = Mutex(0)
        var configuration = FerryPushProvider.Configuration()
        configuration.maximumConcurrentPushes = 8
        let endless = AsyncThrowingStream<FerryDeviceToken, any Error> {
            try token(
                read.withLock {
                    $0 += 1
                    return $0
                })
        }
        var reported = 0
        await #expect(throws: Stop.self) {
            try await apns.makeProvider(configuration: configuration).send(hello(), to: endless) { _, _ in
                #expect(read.withLock { $0 } <= reported + 8)
                reported += 1
                if reported == 200 { throw Stop() }
            }
        }
    }

    @Test func resultsComeWhileTheSequenceWaitsAndOutlastItsFailure() async throws {
        let apns = try await FerryStandInAPNs()
        let (tokens, source) = AsyncThrowingStream<FerryDeviceToken, any Error>.makeStream()
        source.yield(apns.makeDevice().token)
        var accepted = 0
        await #expect(throws: Stop.self) {
            try await apns.makeProvider().send(hello(), to: tokens) { _, result in
                if result.isAccepted { accepted += 1 }
                guard accepted == 1 else { return }
                for _ in 0..<50 { source.yield(apns.makeDevice().token) }
                source.finish(throwing: Stop())
            }
        }
        #expect(accepted == 51 && apns.acceptedCount == 51)
    }

    @Test func cancellingReportsThePushesUnderWayAsUnknown() async throws {
        let apns = try await NodeAPNs()
        let outcomes = Mutex<[FerryPushResult.Outcome]>([])
        let provider = try await apns.provider { $0.maximumConcurrentPushes = 20 }
        let task = Task {
            try await provider.send(hello(), to: (0..<100).map { try token($0, prefix: "c2") }) { _, result in
                outcomes.withLock { $0.append(result.outcome) }
            }
        }
        try await eventually { try await apns.stats().requests == 20 }
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        #expect(outcomes.withLock { $0 } == Array(repeating: .unknown, count: 20))
    }
}
