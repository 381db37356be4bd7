import Ferry
import FerryTestSupport
import Foundation
import Testing

extension TemporaryDirectory {
    /// Git keeps no modes, so the copies get the one that Ferry gives its files.
    convenience init(copying folder: URL) throws {
        try self.init()
        for (name, contents) in try Self.files(in: folder) { chmod(try write(name, contents).path, 0o600) }
    }

    /// Every file at any depth, by its relative path.
    func files() throws -> [String: Data] { try Self.files(in: url) }

    func text(_ name: String) throws -> String { String(decoding: try read(name), as: UTF8.self) }

    func remove(_ name: String) throws { try FileManager.default.removeItem(at: file(name)) }

    /// Edits a file in place, which must hold `old`.
    func replace(_ old: String, with new: String, in name: String) throws {
        let contents = try read(name)
        try #require(contents.range(of: Data(old.utf8)) != nil, "\(name) lacks \(old)")
        chmod(try write(name, contents.replacing(Data(old.utf8), with: Data(new.utf8))).path, 0o600)
    }

    func json(_ name: String) throws -> [String: Any] {
        try #require(JSONSerialization.jsonObject(with: read(name)) as? [String: Any])
    }

    func jsonVersion(_ name: String) throws -> Int { try #require(json(name)["version"] as? Int) }

    func setJSON(_ key: String, to value: Any, in name: String) throws {
        let changed = try JSONSerialization.data(withJSONObject: json(name).merging([key: value]) { $1 })
        chmod(try write(name, changed).path, 0o600)
    }

    /// Runs statements on an SQLite file by no code of ours: a line for each row, with bars between the columns.
    @discardableResult
    func sqlite(_ name: String, _ sql: String) async throws -> String {
        let script = """
            import sqlite3, sys
            database = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=30)
            for statement in sys.argv[2].split(";"):
                for row in database.execute(statement):
                    print(*row, sep="|")
            database.close()
            """
        return try await python(script, name, sql)
    }

    func sqliteVersion(_ name: String) async throws -> Int {
        try #require(Int(await sqlite(name, "PRAGMA user_version")))
    }

    @discardableResult
    func python(_ script: String, _ arguments: String...) async throws -> String {
        try await ChildProcess.run(PythonServer.interpreter, ["-c", script] + arguments, directory: url).checked()
            .output.trimmingCharacters(in: .newlines)
    }

    /// Expects `open` to fail with `code` and `words`, and to leave every file as it was.
    func expectRefusal(
        _ code: FerryError.Code, saying words: String, sourceLocation: SourceLocation = #_sourceLocation,
        _ open: () async throws -> Void
    ) async throws {
        let before = try files()
        let error = await #expect(throws: FerryError.self, sourceLocation: sourceLocation) { try await open() }
        #expect(error?.code == code && error?.message.contains(words) == true, sourceLocation: sourceLocation)
        #expect(try files().filter { before[$0.key] != nil } == before, sourceLocation: sourceLocation)
    }

    private static func files(in folder: URL) throws -> [String: Data] {
        var files: [String: Data] = [:]
        for name in try FileManager.default.subpathsOfDirectory(atPath: folder.path) {
            let file = folder.appending(path: name)
            guard
                try FileManager.default.attributesOfItem(atPath: file.path)[.type] as? FileAttributeType == .typeRegular
            else { continue }
            files[name] = try Data(contentsOf: file)
        }
        return files
    }
}
