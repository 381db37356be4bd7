import FerryCore

/// One operation on a server. A request may need several.
struct Job: Sendable {
    enum Action {
        case inspect
        /// To the end of the file, unless there is a count.
        case read(from: Int64, count: Int64?)
        /// With LIST, unless there is a command.
        case list(command: String?)
        /// Only SFTP can create a file with `permissions`.
        case write(length: Int64?, appends: Bool, permissions: Int?)
        case command(FileCommand)

        var isListing: Bool { if case .list = self { true } else { false } }
        var isWrite: Bool { if case .write = self { true } else { false } }
        var isCommand: Bool { if case .command = self { true } else { false } }
        var movesData: Bool { if case .inspect = self { false } else { !isCommand } }
        var count: Int64? { if case .read(_, let count) = self { count } else { nil } }
    }

    let action: Action
    let route: Route
    /// Nil for FTP's anonymous user, or for SFTP as the local user.
    let credential: FerryCredential?
    /// The type of host key to ask an SFTP server for, where only a fingerprint is known. Nil leaves it to libcurl.
    var hostKeyType: HostKeyType?

    var key: ConnectionPool.Key { .init(origin: route.origin, credential: credential, proxy: route.proxy) }
}
