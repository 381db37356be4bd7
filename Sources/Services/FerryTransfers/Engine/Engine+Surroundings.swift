import Ferry
import FerryReachability

/// The engine's network and power monitors. They run only while a transfer depends on them.
struct Surroundings {
    /// The conditions that have been checked.
    var known: Conditions = []
    var watchers: [Task<Void, Never>] = []
    var outages: [Outage: (waiting: Set<Int64>, watcher: Task<Void, Never>)] = [:]
    var stranded: [Int64: Outage] = [:]

    /// Ends a transfer's wait for a path.
    mutating func forget(_ number: Int64) {
        guard let outage = stranded.removeValue(forKey: number) else { return }
        outages[outage]?.waiting.remove(number)
        if outages[outage]?.waiting.isEmpty == true { outages.removeValue(forKey: outage)?.watcher.cancel() }
    }

    func stop() { for task in watchers + outages.values.map(\.watcher) { task.cancel() } }
}

extension Engine {
    /// Starts or stops monitoring the conditions, depending on whether any transfer needs them.
    func watchConditions() {
        guard schedule.hasNeeds == surroundings.watchers.isEmpty else { return }
        for watcher in surroundings.watchers { watcher.cancel() }
        surroundings.watchers = []
        surroundings.known = []
        schedule.conditions = []
        guard schedule.hasNeeds else { return }
        surroundings.watchers = [Task { await followNetwork() }, Task { await followPower() }]
    }

    /// Retries a transfer as soon as the network path that it is waiting for changes.
    func waitOut(_ outage: Outage, for number: Int64) {
        guard !isHalted else { return }
        if surroundings.outages[outage] == nil {
            let watcher: Task<Void, Never> = Task {
                guard (try? await monitor.path(to: outage.destination, after: outage.path)) != nil, !Task.isCancelled
                else { return }
                for number in surroundings.outages[outage]?.waiting ?? [] {
                    surroundings.forget(number)
                    schedule.hasten(number)
                }
                advance()
            }
            surroundings.outages[outage] = ([], watcher)
        }
        surroundings.outages[outage]?.waiting.insert(number)
        surroundings.stranded[number] = outage
    }

    private func followNetwork() async {
        var last: FerryNetworkPath?
        while let path = try? await monitor.path(to: nil, after: last) {
            last = path
            note([.unmetered: !path.isMetered, .notCellular: !path.uses(.cellular)])
        }
    }

    private func followPower() async {
        let power: PowerSupply = configuration.power
        repeat {
            if let isOnMains = try? await BlockingPool.disk.runAbandonably({ power.isOnMains }) {
                note([.mainsPower: isOnMains])
            }
        } while (try? await Task.sleep(for: power.interval)) != nil
    }

    private func note(_ findings: [Conditions: Bool]) {
        guard !Task.isCancelled else { return }
        for (condition, holds) in findings {
            surroundings.known.insert(condition)
            if holds { schedule.conditions.insert(condition) } else { schedule.conditions.remove(condition) }
        }
        // Stopping a POST would fail it.
        for number in schedule.ineligible where runs[number]?.attempt.isRepeatable == true {
            runs[number]?.task.cancel()
        }
        advance()
    }
}
