import FerryCore
import FerryPlatform

/// A `.netrc` file, whose passwords go to the hosts that it names. Its `default` entry only answers a challenge.
public struct FerryNetrc: Hashable, Sendable {
    private static let sizeLimit: Int = 16 << 20

    private let url: URL?

    /// The file that `NETRC` names, or else `~/.netrc`. It need not exist.
    public static var standard: Self { Self(url: nil) }

    /// This file. If it is missing, or cannot be read, every request that has no password of its own fails.
    public static func file(_ url: URL) -> Self { Self(url: url) }

    /// The file names hosts, not origins, so two rules keep a redirect from drawing a password out: `default` is only
    /// for the host that the load began at, and a load that began with TLS gives nothing away without it.
    func credential(
        for space: FerryProtectionSpace, user: String?, request: FerryRequest, includingDefault: Bool = true
    ) async throws -> FerryCredential? {
        let start: Origin = try RequestTarget(url: (request.load?.originalRequest ?? request).url).origin
        guard space.isSecure || !start.isSecure else { return nil }
        let entries: [NetrcEntry] = try await BlockingPool.disk.runAbandonably { try read() }
            .filter { user == nil || $0.login == user }
        let entry: NetrcEntry? =
            entries.first { $0.names(space.host) }
            ?? entries.first { includingDefault && $0.machine == nil && start.host == space.host }
        return entry.map { FerryCredential(user: $0.login ?? "", password: $0.password ?? "") }
    }

    private func read() throws -> [NetrcEntry] {
        let file: OpenFile?
        if let url {
            file = try OpenFile(reading: url.filePath(or: .invalidConfiguration))
        } else {
            let named: String = getenv("NETRC").map { String(cString: $0) } ?? ""
            let home: String = getenv("HOME").map { String(cString: $0) } ?? URL.homeDirectory.path
            file = try OpenFile.ifPresent(named.isEmpty ? home + "/.netrc" : named)
        }
        guard let file else { return [] }
        return try NetrcEntry.all(in: file.readText(limit: Self.sizeLimit), path: file.path)
    }
}
