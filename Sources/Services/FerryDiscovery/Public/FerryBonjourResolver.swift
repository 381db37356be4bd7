import FerryCore
import FerrySockets

/// Resolves names in `local` by multicast DNS, so that a session can load `http://printer.local/`.
///
/// ```swift
/// configuration.resolver = FerryBonjourResolver()
/// ```
///
/// CNAME records within `local` are followed.
public struct FerryBonjourResolver: FerryResolver {
    private let timeout: Duration
    private let fallback: any FerryResolver

    /// Makes a resolver.
    ///
    /// - Parameters:
    ///   - timeout: How long to wait for a host in `local`.
    ///   - fallback: Resolves all other names, instead of the system's resolver. It is also asked for names in `local`,
    ///     because hosts files, clusters and company networks use them. The first to find an address wins.
    public init(timeout: Duration = .seconds(5), fallback: (any FerryResolver)? = nil) {
        self.timeout = timeout
        self.fallback = fallback ?? SystemResolver()
    }

    /// The addresses of `host`. Throws `hostNotFound`, with the reason.
    public func addresses(for host: String) async throws -> [FerryIPAddress] {
        guard let name = DNSName(host), name.isLocal else { return try await fallback.addresses(for: host) }
        return try await withThrowingTaskGroup(of: Result<[FerryIPAddress], FerryError>?.self) { group in
            defer { group.cancelAll() }
            group.addTask { (try? await fallback.resolve(host)).map { .success($0) } }
            group.addTask {
                do { return .success(try await ask(name)) } catch let error as FerryError { return .failure(error) }
            }
            var cause: FerryError?
            for try await case let outcome? in group {
                switch outcome {
                case .success(let addresses): return addresses
                case .failure(let error): cause = error
                }
            }
            try Task.checkCancellation()
            throw FerryError(
                .hostNotFound, "Cannot find the host \(host.quoted). \(cause?.message ?? "")", cause: cause)
        }
    }

    private func ask(_ name: DNSName) async throws -> [FerryIPAddress] {
        try await DiscoveryEngine.shared.start()
        let found: [FerryIPAddress]? = try await Watch.first(within: timeout) { watch in
            let addresses: [FerryIPAddress] = watch.addresses(of: name)
            return addresses.isEmpty ? nil : addresses
        }
        guard let found else {
            throw FerryError(.hostNotFound, "Nothing on the local network answered in \(timeout.spelledOut)")
        }
        // The other address family often arrives in a separate packet, and the server may listen only on that one.
        let both: [FerryIPAddress]? = try await Watch.first(within: .milliseconds(50)) { watch in
            let addresses: [FerryIPAddress] = watch.addresses(of: name)
            return Set(addresses.map(\.isIPv6)).count == 2 ? addresses : nil
        }
        return both ?? found
    }
}
