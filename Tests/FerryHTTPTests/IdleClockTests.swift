import FerryCore
import Testing

@testable import FerryHTTP

@Suite struct IdleClockTests {
    /// The second in which a limit of 10 s runs out, when the kernel's queue is as given each second.
    private func expiry(unsent: (Int) -> Int) -> Int? {
        let start = Uptime(nanoseconds: 0)
        var clock = IdleClock(limit: .seconds(10))
        clock.noteActivity(at: start)
        return (1...1000).first {
            clock.nextCheck(at: start.after(.seconds($0)), isServerAwaited: true, unsent: unsent($0)) == nil
        }
    }

    @Test func anUploadIsAliveWhileTheKernelDrainsIt() {
        #expect(expiry { _ in 5000 } == 10)
        #expect(expiry { max(0, 5000 - 100 * $0) } == 60)
    }

    @Test func theTrafficOfNeighboursDoesNotKeepItAlive() {
        #expect(expiry { $0.isMultiple(of: 2) ? 0 : 5000 } == 12)
    }
}
