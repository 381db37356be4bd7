import FerryCore
import FerryPlatform

/// A `.netrc` file, which supplies passwords by host. Its `default` entry is used only to answer a challenge.
///
/// Quoted values, comments, `macdef` and any line ending are supported. A user name in the URL selects among a host's
/// entries. Errors give only the line number, since the line may contain a password.
///
/// The file must be UTF-8 or have a byte order mark, and is limited to 16 MiB. An entry applies to every port of its
/// host.
public struct FerryNetrc: Hashable, Sendable {
    private static let sizeLimit: Int = 16 << 20

    private let url: URL?

    /// The file that `NETRC` names, or else `~/.netrc`. It need not exist.
    public static var standard: Self { Self(url: nil) }

    /// A specific file. If it is missing or unreadable, every request without its own password fails.
    public static func file(_ url: URL) -> Self { Self(url: url) }

    /// Entries name hosts and not origins, so two rules keep a redirect from leaking a password. `default` applies only
    /// to the load's first host, and a load that started with TLS gets no password for a hop without it.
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
