import Ferry
import FerryCommandLine
import FoundationEssentials

/// The server of the last sign-in, which commands use by default.
struct SavedServer: Codable {
    private struct Header: Decodable {
        let version: Int
    }

    private static let currentVersion: Int = 1
    static var folder: String { StateHome.path + "/chatcave" }
    private static var path: String { folder + "/server.json" }

    private var version: Int = SavedServer.currentVersion
    let url: URL
    /// The absolute path of what `--cacert` named.
    let cacert: String?

    init(url: URL, cacert: String?) {
        self.url = url
        self.cacert = cacert
    }

    static func load() async throws -> SavedServer? {
        try await BlockingPool.disk.runAbandonably {
            guard let file = try OpenFile.ifPresent(path) else { return nil }
            let data = Data(try file.readText(limit: 1 << 20).utf8)
            let damaged = Failure("\(path.quoted) is damaged", advice: "Remove it, and sign in again")
            guard let header = try? JSONDecoder().decode(Header.self, from: data) else { throw damaged }
            guard header.version == currentVersion else {
                throw Failure(
                    "\(path.quoted) is of version \(header.version), and this program reads only \(currentVersion)",
                    advice: "Use the chatcave that wrote it, or move it away")
            }
            guard let saved = try? JSONDecoder().decode(SavedServer.self, from: data) else { throw damaged }
            return saved
        }
    }

    /// The folder is there by now, as the password was stored in it.
    func save() async throws {
        try await BlockingPool.disk.runAbandonably {
            let staged = try StagedFile(destination: Self.path, mode: 0o600)
            try staged.file.write(Data((try jsonLine(self) + "\n").utf8))
            try staged.commit()
        }
    }
}
