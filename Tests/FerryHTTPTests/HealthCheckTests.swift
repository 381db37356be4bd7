import FerryCore
import FerryHTTP
import Testing

private func time(_ seconds: Double) -> Uptime { Uptime(nanoseconds: Int64(seconds * 1e9)) }

extension HealthCheck {
    fileprivate init() { self.init(idlePingInterval: nil, connectTime: .milliseconds(50), now: time(0)) }

    fileprivate mutating func check(at seconds: Double, acknowledged: Int = 1000) -> Action? {
        check(at: time(seconds), isBusy: true, delivery: Delivery(written: 1000, acknowledged: acknowledged))
    }
}

@Suite struct HealthCheckTests {
    @Test func silenceAfterARequestLeadsToAPingThenADrainThenAnEvacuation() {
        var health = HealthCheck()
        #expect(health.deadline(isBusy: false) == .never)
        health.noteRequest(at: time(0))
        health.noteRequest(at: time(0.8))
        #expect(
            [0.9, 1, 2.9, 3, 5.9, 6, 62, 63].map { health.check(at: $0) } == [
                nil, .ping, nil, .drain, nil, .evacuate, nil, .close,
            ])
    }

    @Test func aSlowServerThatAnswersItsPingIsLeftAlone() {
        var health = HealthCheck()
        health.noteRequest(at: time(0))
        #expect(health.check(at: 1) == .ping)
        health.noteRead(at: time(1.5))
        #expect([3, 16, 16.5].map { health.check(at: $0) } == [nil, nil, .ping])
    }

    @Test func aPingWaitsForTheUploadAheadOfItButNotForLaterBytes() {
        var health = HealthCheck()
        health.noteRequest(at: time(0))
        let steps = [(1.0, 0), (3, 400), (5, 1000), (7, 5000)].map { health.check(at: $0, acknowledged: $1) }
        #expect(steps == [.ping, nil, nil, .drain])
    }
}
