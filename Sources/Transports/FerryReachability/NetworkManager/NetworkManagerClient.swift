import FerryCore
import FerrySockets

/// Asks NetworkManager, if it is running, which interfaces are metered, and listens for changes.
@LoopActor
final class NetworkManagerClient {
    private static let service: String = "org.freedesktop.NetworkManager"
    /// How long a path waits for an answer. One that comes later is reported as a change.
    private static let timeout: Duration = .milliseconds(500)

    private let onChange: @LoopActor @Sendable () -> Void
    private var opening: Task<SystemBus?, Never>?
    private var mayReopen: Bool = true
    private var bus: SystemBus?
    private var interfacesVersion: Int = 0
    /// The queries that are pending or whose answers are still valid, by interface name.
    private var questions: [String: (task: Task<Void, Never>, deadline: Uptime)] = [:]
    private var answers: [String: Bool] = [:]

    nonisolated init(onChange: @escaping @LoopActor @Sendable () -> Void) { self.onChange = onChange }

    /// Asks about `names`, and returns every answer so far: whether an interface is metered, by name. Interfaces for
    /// which NetworkManager has given no answer are omitted.
    func verdicts(on names: [String], interfacesVersion: Int) async throws -> [String: Bool] {
        if interfacesVersion != self.interfacesVersion {
            self.interfacesVersion = interfacesVersion
            questions = [:]
            mayReopen = true
        }
        for name in names where questions[name] == nil {
            questions[name] = (Task { await self.refresh(name) }, Uptime.now.after(Self.timeout))
        }
        for (task, deadline) in names.compactMap({ questions[$0] }) where deadline > .now {
            let answered = Promise<Void>()
            Task { answered.settle(.success(await task.value)) }
            try await answered.value(until: deadline)
        }
        return answers
    }

    private func refresh(_ name: String) async {
        let answer: Bool? = try? await ask(name)
        guard answer != answers[name] else { return }
        answers[name] = answer
        onChange()
    }

    private func ask(_ name: String) async throws -> Bool? {
        guard let bus = await connection() else { return nil }
        let device: BusMessage = try await bus.call(
            Self.service, path: "/org/freedesktop/NetworkManager", interface: Self.service,
            member: "GetDeviceByIpIface", [name])
        guard let path = device.text else { return nil }
        let metered: BusMessage = try await bus.call(
            Self.service, path: path, interface: "org.freedesktop.DBus.Properties", member: "Get",
            ["\(Self.service).Device", "Metered"])
        // NMMetered: unknown, yes, no, guessed yes, guessed no. A guessed no must not make a modem unmetered.
        switch metered.variantNumber {
        case 1, 3: return true
        case 2: return false
        default: return nil
        }
    }

    /// Where there is no bus, it is looked for again only after the interfaces have changed.
    private func connection() async -> SystemBus? {
        if let bus, !bus.isClosed { return bus }
        if opening == nil, mayReopen {
            mayReopen = false
            let rules: [String] = [
                "type='signal',sender='\(Self.service)',member='PropertiesChanged',arg0='\(Self.service).Device'",
                "type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',arg0='\(Self.service)'",
            ]
            opening = Task {
                self.bus = try? await SystemBus.open(matching: rules) {
                    self.questions = [:]
                    self.onChange()
                }
                self.opening = nil
                return self.bus
            }
        }
        return await opening?.value
    }
}
