internal import CFerryLinux
import FerryCore
import Glibc

/// The events that epoll reported for a descriptor. They are edge-triggered, so each is reported once.
package struct Readiness {
    let events: UInt32

    /// An end, an error or urgent data, any of which makes a read stop short of what is waiting.
    var isExceptional: Bool {
        events & (EPOLLRDHUP.rawValue | EPOLLHUP.rawValue | EPOLLERR.rawValue | EPOLLPRI.rawValue) != 0
    }

    var isPeerDone: Bool { events & (EPOLLRDHUP.rawValue | EPOLLHUP.rawValue | EPOLLERR.rawValue) != 0 }
    var isReadable: Bool { events & EPOLLIN.rawValue != 0 || isExceptional }
    var isWritable: Bool { events & (EPOLLOUT.rawValue | EPOLLHUP.rawValue | EPOLLERR.rawValue) != 0 }
}

@LoopActor
package protocol DescriptorWatcher: AnyObject {
    func descriptorIsReady(_ readiness: Readiness)
}

/// A non-blocking descriptor that the loop watches. The loop keeps its watcher alive until `close()`.
@LoopActor
package struct WatchedDescriptor {
    private static let input: UInt32 = EPOLLIN.rawValue | EPOLLRDHUP.rawValue | EPOLLPRI.rawValue

    /// -1 once closed.
    package private(set) var rawValue: Int32
    private var token: UInt64?

    package init(owning descriptor: Int32) { rawValue = descriptor }

    /// Starts watching. On failure the descriptor is closed.
    package mutating func watch(with watcher: any DescriptorWatcher) throws(FerryError) {
        let token: UInt64 = EventLoop.shared.watchers.add(watcher)
        self.token = token
        var event = epoll_event(events: Self.input | EPOLLOUT.rawValue | EPOLLET.rawValue, data: .init(u64: token))
        guard epoll_ctl(EventLoop.shared.descriptors.poll, EPOLL_CTL_ADD, rawValue, &event) == 0 else {
            let error = FerryError(.systemLimitReached, "Cannot watch a socket", errno: errno)
            close()
            throw error
        }
    }

    /// Chooses what wakes the loop. Whatever is already true of the descriptor is reported once more.
    func setInterest(reading: Bool, writing: Bool) {
        guard let token else { return }
        let events: UInt32 = (reading ? Self.input : 0) | (writing ? EPOLLOUT.rawValue : 0) | EPOLLET.rawValue
        var event = epoll_event(events: events, data: .init(u64: token))
        epoll_ctl(EventLoop.shared.descriptors.poll, EPOLL_CTL_MOD, rawValue, &event)
    }

    /// What there is to read at this moment, if anything. `poll` and epoll give their events the same bits.
    var inputReadiness: Readiness? {
        var entry = pollfd(fd: rawValue, events: Int16(Self.input), revents: 0)
        return poll(&entry, 1, 0) == 1 ? Readiness(events: UInt32(entry.revents)) : nil
    }

    package mutating func close() {
        guard rawValue >= 0 else { return }
        if let token = token.take() {
            // Closing alone would leave it watched while a forked child still has its copy.
            epoll_ctl(EventLoop.shared.descriptors.poll, EPOLL_CTL_DEL, rawValue, nil)
            EventLoop.shared.watchers.remove(token)
        }
        Glibc.close(rawValue)
        rawValue = -1
    }
}

/// Finds a watcher by token. A token holds its slot's generation, so a late event cannot reach the slot's next owner.
@LoopActor
final class WatcherTable {
    private var slots: [(generation: UInt32, watcher: (any DescriptorWatcher)?)] = []
    private var freeSlots: [Int] = []

    nonisolated init() {}

    func add(_ watcher: any DescriptorWatcher) -> UInt64 {
        let index: Int = freeSlots.popLast() ?? slots.count
        if index == slots.count { slots.append((0, nil)) }
        slots[index].watcher = watcher
        return UInt64(slots[index].generation) << 32 | UInt64(index)
    }

    func remove(_ token: UInt64) {
        let index = Int(UInt32(truncatingIfNeeded: token))
        slots[index] = (slots[index].generation &+ 1, nil)
        freeSlots.append(index)
    }

    func dispatch(_ events: UInt32, to token: UInt64) {
        let index = UInt32(truncatingIfNeeded: token)
        guard index < slots.count, slots[Int(index)].generation == token >> 32 else { return }
        slots[Int(index)].watcher?.descriptorIsReady(Readiness(events: events))
    }
}
