import Ferry
import FoundationEssentials
import Glibc

/// The folder for a user's background sessions and the daemon's socket. Only that user can access it.
package struct StateFolder: Sendable {
    private static let suffix: String = ".sqlite"

    package let path: String
    private let handle: OpenFile

    /// Makes the folder if need be.
    package static func open(_ url: URL?) async throws -> StateFolder {
        try await BlockingPool.disk.runAbandonably {
            try StateFolder(try url?.filePath(or: .cannotWriteFile) ?? standardPath)
        }
    }

    private init(_ path: String) throws {
        var made: String = ""
        for name in path.utf8.split(separator: UInt8(ascii: "/")) {
            made += "/" + String(decoding: name, as: UTF8.self)
            if access(made, F_OK) != 0, mkdir(made, 0o700) != 0, errno != EEXIST {
                throw FerryError.file(.cannotWriteFile, "make", made)
            }
        }
        let descriptor: Int32 = retryingInterrupts { Glibc.open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
        guard descriptor >= 0 else { throw FerryError.file(.cannotWriteFile, "open", path) }
        (self.path, handle) = (made, OpenFile(descriptor: descriptor, path: path))
        var status: stat = stat()
        guard fstat(descriptor, &status) == 0, status.st_uid == geteuid(),
            status.st_mode & 0o077 == 0 || fchmod(descriptor, 0o700) == 0
        else {
            throw FerryError(.cannotWriteFile, "Cannot keep transfers in \(path.quoted): it is another user's folder")
        }
    }

    /// A socket's path has at most 107 bytes, so a deep folder is reached through its descriptor.
    var socketPath: String { (path.utf8.count < 90 ? path : "/proc/self/fd/\(handle.descriptor)") + "/daemon.socket" }
    var lockPath: String { path + "/daemon.lock" }
    var logPath: String { path + "/daemon.log" }

    /// The sessions that have a journal. It blocks.
    package var identifiers: [String] {
        ((try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []).filter { $0.hasSuffix(Self.suffix) }
            .compactMap { try? Self.checked(String($0.dropLast(Self.suffix.count))) }
    }

    func journalPath(of identifier: String) -> String { "\(path)/\(identifier)\(Self.suffix)" }

    /// Validates an identifier, which becomes part of a file name and of a URL.
    static func checked(_ identifier: String) throws(FerryError) -> String {
        let isPlain: (Character) -> Bool = { $0.isASCII && ($0.isLetter || $0.isNumber) }
        guard identifier.utf8.count <= 128, identifier.first.map(isPlain) == true,
            identifier.allSatisfy({ isPlain($0) || ".-_".contains($0) })
        else {
            throw FerryError(
                .invalidConfiguration,
                "A session's identifier is up to 128 ASCII letters, digits, '.', '-' and '_', and starts with a letter "
                    + "or digit, unlike \(identifier.quoted)")
        }
        return identifier
    }

    private static var standardPath: String { StateHome.path + "/ferry/transfers" }
}
