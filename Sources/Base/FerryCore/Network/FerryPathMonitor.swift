/// Reports the network path and its changes. `FerrySystemPathMonitor` is the system implementation.
///
/// ```swift
/// for await path in FerrySystemPathMonitor().paths() {
///     banner.isHidden = path.isReachable
/// }
/// ```
public protocol FerryPathMonitor: Sendable {
    /// The path to `address`, or with nil to the internet, as soon as it differs from `last`.
    ///
    /// It must not block its thread, and throws only `CancellationError`, promptly.
    func path(to address: FerryIPAddress?, after last: FerryNetworkPath?) async throws -> FerryNetworkPath
}

extension FerryPathMonitor {
    /// The present path to `address`, or to the internet.
    public func path(to address: FerryIPAddress? = nil) async throws -> FerryNetworkPath {
        try await path(to: address, after: nil)
    }

    /// The current path and each change, until the task is cancelled. A slow reader skips to the latest.
    public func paths(to address: FerryIPAddress? = nil) -> some AsyncSequence<FerryNetworkPath, Never> & Sendable {
        Changes { try? await path(to: address, after: $0) }
    }
}
