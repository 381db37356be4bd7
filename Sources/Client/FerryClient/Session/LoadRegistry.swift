import FerryCore
import Synchronization

/// The loads of a session that have not ended.
package final class LoadRegistry: Sendable {
    /// A load's place in the registry.
    package struct Entry: Sendable {
        package let load: LoadControl
        fileprivate let registry: LoadRegistry
        fileprivate let slot: Int?

        /// Call it after the load was suspended or resumed.
        func noteChange() { _ = registry.update(self, isEnding: false) }

        func end(error: (any Error)?) {
            // Unregister first, so that a load that is seen as finished is never still listed.
            let outcome: LoadOutcome? = registry.update(self, isEnding: true)
            load.finish(error: error)
            outcome?.settle(error: error)
        }
    }

    private struct Slot {
        let load: LoadControl
        let serial: Int
        var isActive: Bool
        /// Made only when someone lists the loads.
        var outcome: LoadOutcome?
    }

    private struct State {
        /// An array of slots, because every request is added and removed here and hashing would cost measurable time.
        var slots: [Slot?] = []
        var freeSlots: [Int] = []
        var nextSerial: Int = 0
        var activeCount: Int = 0
        var isClosed: Bool = false
        var observers = Observers()
    }

    private let state = Mutex<State>(State())

    var activeCount: Int { state.withLock { $0.activeCount } }

    package var isClosed: Bool { state.withLock { $0.isClosed } }

    /// The oldest first.
    func list() -> [(entry: Entry, outcome: LoadOutcome)] {
        let loads: [(serial: Int, entry: Entry, outcome: LoadOutcome)] = state.withLock { state in
            state.slots.indices.compactMap { index in
                guard let slot = state.slots[index] else { return nil }
                let outcome: LoadOutcome = slot.outcome ?? LoadOutcome()
                state.slots[index]?.outcome = outcome
                return (slot.serial, Entry(load: slot.load, registry: self, slot: index), outcome)
            }
        }
        return loads.sorted { $0.serial < $1.serial }.map { ($0.entry, $0.outcome) }
    }

    /// Returns nil once the registry is closed.
    func add(_ load: LoadControl) -> Entry? {
        let isActive: Bool = load.phase == .running
        let (index, observers): (Int?, Observers) = state.withLock { state in
            guard !state.isClosed else { return (nil, Observers()) }
            let index: Int = state.freeSlots.popLast() ?? state.slots.count
            if index == state.slots.count { state.slots.append(nil) }
            state.slots[index] = Slot(load: load, serial: state.nextSerial, isActive: isActive)
            state.nextSerial += 1
            if isActive { state.activeCount += 1 }
            return (index, state.observers.take())
        }
        observers.notify()
        return index.map { Entry(load: load, registry: self, slot: $0) }
    }

    /// An entry for a task created after invalidation, which fails immediately.
    func refuse(_ load: LoadControl) -> Entry {
        load.interrupt(with: FerryError.invalidated)
        return Entry(load: load, registry: self, slot: nil)
    }

    func close() {
        let observers: Observers = state.withLock { state in
            state.isClosed = true
            return state.observers.take()
        }
        observers.notify()
    }

    /// Waits until the count differs from `last`. Returns nil if it can no longer change or the task is cancelled.
    func activeCount(after last: Int?) async -> Int? {
        while true {
            let (count, change): (Int, Promise<Void>?) = state.withLock { state in
                let isOver: Bool = state.isClosed && state.freeSlots.count == state.slots.count
                return (state.activeCount, state.activeCount == last && !isOver ? state.observers.add() : nil)
            }
            if count != last { return count }
            guard (try? await change?.value()) != nil else { return nil }
        }
    }

    private func update(_ entry: Entry, isEnding: Bool) -> LoadOutcome? {
        guard let index = entry.slot else { return nil }
        let (outcome, observers): (LoadOutcome?, Observers) = state.withLock { state in
            guard let slot = state.slots[index], slot.load === entry.load else { return (nil, Observers()) }
            let isActive: Bool = !isEnding && entry.load.phase == .running
            state.activeCount += (isActive ? 1 : 0) - (slot.isActive ? 1 : 0)
            if isEnding {
                state.slots[index] = nil
                state.freeSlots.append(index)
            } else {
                state.slots[index]?.isActive = isActive
            }
            return (slot.outcome, state.observers.take())
        }
        observers.notify()
        return outcome
    }
}
