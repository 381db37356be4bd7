import FerryCore
import Synchronization

/// A path monitor whose network state a test controls.
///
/// ```swift
/// let network = FerryTestPathMonitor(.offline)
/// configuration.pathMonitor = network
/// // Once a load is waiting:
/// network.set(.wifi)
/// ```
///
/// Its path also applies to loopback addresses, so a local server can stand in for a remote one.
public final class FerryTestPathMonitor: FerryPathMonitor {
    private struct State {
        var paths: [FerryIPAddress?: FerryNetworkPath]
        var observers = Observers()
        var waiterCount: Int = 0
    }

    private let state: Mutex<State>

    /// Makes a monitor that gives `path` for every address.
    public init(_ path: FerryNetworkPath = .wifi) { state = Mutex(State(paths: [nil: path])) }

    /// How many callers wait for a change, so that a test can make one at the right moment.
    public var waiterCount: Int { state.withLock { $0.waiterCount } }

    /// Sets the path to `address`. With nil, sets the path to the internet and to every address without its own path.
    public func set(_ path: FerryNetworkPath, to address: FerryIPAddress? = nil) {
        let observers: Observers = state.withLock { state in
            state.paths[address] = path
            return state.observers.take()
        }
        observers.notify()
    }

    /// The path that was set, as soon as it differs from `last`.
    public func path(to address: FerryIPAddress?, after last: FerryNetworkPath?) async throws -> FerryNetworkPath {
        while true {
            try Task.checkCancellation()
            let (path, change): (FerryNetworkPath, Promise<Void>?) = state.withLock { state in
                let path: FerryNetworkPath = state.paths[address] ?? state.paths[nil] ?? .offline
                guard path == last else { return (path, nil) }
                state.waiterCount += 1
                return (path, state.observers.add())
            }
            guard let change else { return path }
            defer { state.withLock { $0.waiterCount -= 1 } }
            try await change.value()
        }
    }
}

extension FerryNetworkPath {
    /// No network at all.
    public static var offline: Self { Self(status: .unreachable) }

    /// Wi-Fi that is not metered.
    public static var wifi: Self { Self(status: .reachable, interfaces: [Interface(name: "wlan0", kind: .wifi)]) }

    /// Metered Wi-Fi, such as a phone's.
    public static var hotspot: Self {
        Self(status: .reachable, interfaces: [Interface(name: "wlan0", kind: .wifi, isMetered: true)])
    }

    /// A metered mobile modem.
    public static var cellular: Self {
        Self(status: .reachable, interfaces: [Interface(name: "wwan0", kind: .cellular)])
    }
}
