import FerryCore
import FerrySockets
import Glibc

/// Listens for the kernel's notifications about links, addresses, routes and rules, for the whole process.
///
/// A notification only triggers a new query. So a notification lost to a buffer overrun, or a route removed without
/// one, leaves no stale state. Notifications are read only while a caller is waiting.
@LoopActor
package final class NetworkWatcher: DescriptorWatcher {
    package nonisolated static let shared = NetworkWatcher()

    /// Links; then addresses, routes, rules and settings, of IPv4 and of IPv6; then next hops.
    private static let groups: [UInt32] = [1, 5, 7, 8, 24, 9, 11, 19, 25, 32]
    /// The least time between two readings for one waiter, which bounds the cost of a routing table that changes
    /// constantly.
    private static let pace: Duration = .milliseconds(10)
    /// The delay before a second read. The kernel reports a lost link or address first, and then removes its routes
    /// without a notification.
    private static let secondLook: Duration = .milliseconds(30)

    private let reader = KernelReader()
    private lazy var networkManager: NetworkManagerClient = NetworkManagerClient { NetworkWatcher.shared.noteChange() }
    private var descriptor: WatchedDescriptor?
    private var buffer: [UInt8] = Array(repeating: 0, count: 8 << 10)
    private var observers = Observers()
    private var version: Int = 0
    private var interfacesVersion: Int = 0
    private lazy var timer: LoopTimer = LoopTimer { NetworkWatcher.shared.noteChange() }

    private nonisolated init() {}

    /// The interfaces in the order of their indexes, as soon as they differ from `last`.
    ///
    /// Throws `networkStateUnavailable` where netlink is forbidden.
    package func interfaces(after last: [NetworkInterface]? = nil) async throws -> [NetworkInterface] {
        try await value(after: last) { try await read { _ in [] }.interfaces }
    }

    func path(
        to address: FerryIPAddress?, after last: FerryNetworkPath?, userWord: [String: Bool]
    ) async throws -> FerryNetworkPath {
        try await value(after: last) {
            do {
                let state: NetworkState = try await read { state in address.map { [$0] } ?? state.internet }
                var metering = Metering(user: userWord)
                let path: FerryNetworkPath = state.path(to: address, metering: metering)
                let undecided: [String] = path.interfaces.filter { $0.kind != .loopback }.map(\.name)
                    .filter { userWord[$0] == nil && userWord["*"] == nil }
                guard !undecided.isEmpty else { return path }
                metering.networkManager = try await networkManager.verdicts(
                    on: undecided, interfacesVersion: interfacesVersion)
                return state.path(to: address, metering: metering)
            } catch let error as FerryError {
                // A sandbox restriction is permanent, but a shortage of descriptors or memory can pass, so retry those.
                if error.code == .systemLimitReached || error.errno == ENOBUFS {
                    timer.schedule(at: min(timer.deadline, Uptime.now.after(.seconds(1))))
                }
                return FerryNetworkPath(status: .unknown)
            }
        }
    }

    package func descriptorIsReady(_ readiness: Readiness) { observers.take().notify() }

    private func noteChange() {
        version += 1
        observers.take().notify()
    }

    private func value<Value: Equatable & Sendable>(
        after last: Value?, _ read: @LoopActor () async throws -> Value
    ) async throws -> Value {
        while true {
            try Task.checkCancellation()
            drain()
            let (seen, started): (Int, Uptime) = (version, .now)
            let value: Value = try await read()
            if value != last { return value }
            drain()
            while version == seen {
                try await observers.add().value()
                drain()
            }
            if case let next = started.after(Self.pace), next > .now { try await Promise<Void>().value(until: next) }
        }
    }

    private func read(_ destinations: @escaping @Sendable (NetworkState) -> [FerryIPAddress]) async throws
        -> NetworkState
    {
        if descriptor == nil {
            var opened = WatchedDescriptor(
                owning: try NetlinkSocket.open(groups: Self.groups.reduce(0) { $0 | 1 << ($1 - 1) }))
            try opened.watch(with: self)
            descriptor = opened
        }
        return try await reader.read(version: interfacesVersion, destinations: destinations)
    }

    private func drain() {
        guard let socket = descriptor?.rawValue else { return }
        let limit: Int = 1024
        var (count, concernsInterfaces): (Int, Bool) = (0, false)
        while count < limit {
            let size: Int = retryingInterrupts { [size = buffer.count] in recv(socket, &buffer, size, 0) }
            guard size >= 0 || errno == ENOBUFS else { break }
            count += 1
            // After an overrun, anything may have happened.
            let kind: UInt16? = size < 0 ? nil : buffer[..<size].number(UInt16.self, at: 4)
            if kind.map({ NetlinkMessage.Kind.aboutInterfaces ~= $0 }) != false { concernsInterfaces = true }
        }
        guard count > 0 else { return }
        if concernsInterfaces || count == limit {
            interfacesVersion += 1
            timer.schedule(at: Uptime.now.after(Self.secondLook))
        }
        noteChange()
    }
}
