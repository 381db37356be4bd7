import FerryCore
import FerrySockets

/// The paths to several destinations at one moment, such as to each address of a host. Nil stands for the internet.
package struct PathSurvey: Equatable, Sendable {
    package let destinations: [FerryIPAddress?]
    package let paths: [FerryNetworkPath]

    package init(of destinations: [FerryIPAddress?], by monitor: any FerryPathMonitor) async throws {
        var paths: [FerryNetworkPath] = []
        for destination in destinations { paths.append(try await monitor.path(to: destination)) }
        self.destinations = destinations
        self.paths = paths
    }

    /// The path that a connection would take, or else the one that is nearest to working.
    package var best: FerryNetworkPath { Self.best(of: paths) }

    package static func best(of paths: [FerryNetworkPath]) -> FerryNetworkPath {
        paths.first(where: \.isReachable) ?? paths.first { $0.status == .requiresLink }
            ?? FerryNetworkPath(status: .unreachable)
    }

    /// Returns when any of the paths changes.
    package func change(in monitor: any FerryPathMonitor) async throws {
        try await withThrowingTaskGroup(of: Void.self) { group in
            for (destination, path) in zip(destinations, paths) {
                group.addTask { _ = try await monitor.path(to: destination, after: path) }
            }
            defer { group.cancelAll() }
            try await group.next()
        }
    }
}

extension FerryPathMonitor {
    /// The current path to a host name or address. For a name, it is the path to its first reachable address.
    ///
    /// A name needs a DNS lookup, which uses the network and throws `hostNotFound` if it fails.
    public func path(toHost host: String, resolver: (any FerryResolver)? = nil) async throws -> FerryNetworkPath {
        try await PathSurvey(of: (resolver ?? SystemResolver()).resolve(typed: host), by: self).best
    }
}
