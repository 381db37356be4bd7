/// Resolves a host name to addresses. A session uses the system's DNS resolver unless you supply one.
public protocol FerryResolver: Sendable {
    /// The addresses of `host`, in order of preference. `host` is lower-case ASCII, and never an IP address.
    ///
    /// It must not block its thread, and should end promptly when its task is cancelled.
    func addresses(for host: String) async throws -> [FerryIPAddress]
}
