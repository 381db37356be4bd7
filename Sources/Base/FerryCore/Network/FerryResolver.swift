/// Turns a host's name into addresses. A session uses the system's resolver unless it is given another.
public protocol FerryResolver: Sendable {
    /// The addresses of `host`, the preferred first. `host` is lower-case ASCII, and never an address itself.
    ///
    /// It must not block its thread, and should end promptly when its task is cancelled.
    func addresses(for host: String) async throws -> [FerryIPAddress]
}
