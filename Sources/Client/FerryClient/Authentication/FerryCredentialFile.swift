import FerryCore
import FerryPlatform

/// Stores credentials in an unencrypted JSON file that only its owner can read. For encryption, use a keychain.
///
/// Processes can share the file. If it is damaged, has a newer version or is accessible to other users, calls throw
/// `invalidCredentialFile` and leave it unchanged.
public struct FerryCredentialFile: FerryCredentialStore {
    private struct Header: Decodable {
        let version: Int
    }

    private struct Contents: Codable {
        var version: Int = FerryCredentialFile.version
        var credentials: [Record] = []
    }

    private struct Record: Codable {
        let scheme: String
        let host: String
        let port: Int
        let realm: String?
        let method: String
        let proxy: Bool
        let user: String?
        let secret: String

        var space: FerryProtectionSpace {
            FerryProtectionSpace(
                scheme: scheme, host: host, port: port, realm: realm, method: .init(rawValue: method), isProxy: proxy)
        }

        var credential: FerryCredential { user.map { .init(user: $0, password: secret) } ?? .init(token: secret) }
    }

    private static let version: Int = 1
    private static let sizeLimit: Int = 16 << 20
    private static let lockTimeout: Duration = .seconds(30)

    /// The file's location. The file and its folders are created when the first credential is saved.
    public let url: URL

    /// Makes a store. It touches no file yet.
    public init(url: URL) { self.url = url }

    /// The credential kept for `space`.
    public func credential(for space: FerryProtectionSpace) async throws -> FerryCredential? {
        try await BlockingPool.disk.runAbandonably { try read().credentials.first { $0.space == space }?.credential }
    }

    /// Every space that has a credential.
    public func protectionSpaces() async throws -> [FerryProtectionSpace] {
        try await BlockingPool.disk.runAbandonably { try read().credentials.map(\.space) }
    }

    /// Stores `credential` for `space`, replacing any other. Nil removes it.
    public func setCredential(_ credential: FerryCredential?, for space: FerryProtectionSpace) async throws {
        try await BlockingPool.disk.runAbandonably {
            let path: String = try url.filePath(or: .invalidConfiguration)
            if credential == nil, access(path, F_OK) != 0, errno == ENOENT { return }
            let lock: OpenFile = try Self.lock(path + ".lock")
            defer { withExtendedLifetime(lock) {} }
            var contents: Contents = try read()
            contents.credentials.removeAll { $0.space == space }
            if let credential {
                contents.credentials.append(
                    Record(
                        scheme: space.scheme, host: space.host, port: space.port, realm: space.realm,
                        method: space.method.rawValue, proxy: space.isProxy, user: credential.user,
                        secret: credential.secret))
            }
            try Self.write(contents, to: path)
        }
    }

    private func read() throws -> Contents {
        let path: String = try url.filePath(or: .invalidConfiguration)
        func invalid(_ fault: String) -> FerryError {
            FerryError(.invalidCredentialFile, "The credential file \(path.quoted) \(fault)")
        }
        guard let file = try OpenFile.ifPresent(path) else { return Contents() }
        guard let status = file.status, status.isRegular else { throw invalid("is not a regular file") }
        guard status.st_mode & 0o077 == 0 else { throw invalid("is accessible to other users; run chmod 600 on it") }
        let data = Data(try file.readText(limit: Self.sizeLimit).utf8)
        guard !data.isEmpty else { return Contents() }
        // The decoder's own error is left out, as it may quote a secret.
        let damaged: FerryError = invalid("is damaged; repair it or move it away")
        guard let header = try? JSONDecoder().decode(Header.self, from: data) else { throw damaged }
        guard header.version == Self.version else {
            throw invalid("is of version \(header.version), and this Ferry reads only version \(Self.version)")
        }
        guard let contents = try? JSONDecoder().decode(Contents.self, from: data) else { throw damaged }
        return contents
    }

    private static func write(_ contents: Contents, to path: String) throws {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
        let data: Data = try encoder.encode(contents) + [UInt8(ascii: "\n")]
        guard data.count <= sizeLimit else {
            throw FerryError(.cannotWriteFile, "The credential file \(path.quoted) would exceed \(sizeLimit) bytes")
        }
        let staged = try StagedFile(destination: path, mode: 0o600)
        try staged.file.write(data)
        try staged.commit()
    }

    /// Keeps other writers out until the result is dropped. The file itself cannot be locked, as saving replaces it.
    private static func lock(_ path: String) throws -> OpenFile {
        guard makePrivateFolders(at: StagedFile.folder(of: path)) else {
            throw FerryError.file(.cannotWriteFile, "create", path)
        }
        let descriptor: Int32 = retryingInterrupts { open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0o600) }
        guard descriptor >= 0 else { throw FerryError.file(.cannotWriteFile, "create", path) }
        let file = OpenFile(descriptor: descriptor, path: path)
        try file.lock(within: lockTimeout)
        return file
    }
}
