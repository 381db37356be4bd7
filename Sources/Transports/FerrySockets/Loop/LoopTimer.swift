import FerryCore

/// Calls its handler on the loop at a deadline. The loop keeps it alive until it fires or is cancelled.
///
/// Moving the deadline later, as an idle timeout does with every byte, only stores a number: the timer wakes at its
/// old time and goes back to sleep.
@LoopActor
package final class LoopTimer {
    package var handler: (@LoopActor () -> Void)?
    @exclusivity(unchecked) package fileprivate(set) var deadline: Uptime = .never
    @exclusivity(unchecked) fileprivate var wakeTime: Uptime = .never
    fileprivate var position: Int?

    package nonisolated init(handler: (@LoopActor @Sendable () -> Void)? = nil) { self.handler = handler }

    package func schedule(at deadline: Uptime) {
        self.deadline = deadline
        if deadline < wakeTime { EventLoop.shared.timers.advance(self, to: deadline) }
    }

    /// Stops the timer for good, and lets go of its handler.
    package func cancel() {
        EventLoop.shared.timers.remove(self)
        deadline = .never
        handler = nil
    }
}

/// The loop's timers, the soonest first.
@LoopActor
final class TimerHeap {
    private static let toleratedDelay: Duration = .milliseconds(100)
    private static let gracePeriod: Duration = .milliseconds(200)

    private var heap: [LoopTimer] = []
    /// Set while timers that are long overdue are held back.
    private var graceEnd: Uptime?
    /// No timer fires before this time, so one that its own handler schedules in the past waits for the next iteration.
    private var latestFiring = Uptime(nanoseconds: 0)

    nonisolated init() {}

    var nextDeadline: Uptime { heap.first.map { max($0.wakeTime, graceEnd ?? $0.wakeTime) } ?? .never }

    func fire(dueBefore now: Uptime) {
        guard nextDeadline < now else { return }
        // The process was suspended, as by SIGSTOP. Delay the timers, since data that arrived meanwhile may take
        // several iterations to handle.
        if graceEnd.take() == nil, nextDeadline.after(Self.toleratedDelay) < now {
            graceEnd = now.after(Self.gracePeriod)
            return
        }
        latestFiring = now
        while let timer = heap.first, timer.wakeTime < now {
            remove(timer)
            if timer.deadline > now {
                timer.schedule(at: timer.deadline)
            } else {
                timer.deadline = .never
                timer.handler?()
            }
        }
    }

    fileprivate func advance(_ timer: LoopTimer, to time: Uptime) {
        timer.wakeTime = max(time, latestFiring)
        if timer.position == nil { heap.append(timer) }
        settle(timer, from: timer.position ?? heap.count - 1)
    }

    fileprivate func remove(_ timer: LoopTimer) {
        guard let position = timer.position.take() else { return }
        timer.wakeTime = .never
        let last: LoopTimer = heap.removeLast()
        if last !== timer { settle(last, from: position) }
    }

    /// Puts `timer` where it belongs, starting from the hole at `start`.
    private func settle(_ timer: LoopTimer, from start: Int) {
        var hole: Int = start
        while hole > 0, timer.wakeTime < heap[(hole - 1) / 2].wakeTime {
            place(heap[(hole - 1) / 2], at: hole)
            hole = (hole - 1) / 2
        }
        while case var child = 2 * hole + 1, child < heap.count {
            if child + 1 < heap.count, heap[child + 1].wakeTime < heap[child].wakeTime { child += 1 }
            guard heap[child].wakeTime < timer.wakeTime else { break }
            place(heap[child], at: hole)
            hole = child
        }
        place(timer, at: hole)
    }

    private func place(_ timer: LoopTimer, at position: Int) {
        heap[position] = timer
        timer.position = position
    }
}
