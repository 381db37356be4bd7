import FerryPushSQLite
import FerryTestSupport
import Foundation
import Testing

struct PushRegistryFormat: StoredFormat {
    let name = "push-registry"

    private let file = "devices.sqlite"

    func write(in folder: TemporaryDirectory) async throws -> Int {
        do {
            let registry = try await FerrySQLitePushRegistry(file: folder.file(file))
            try await registry.register(FerryDeviceToken("ff01"), for: "ada", at: longAgo + 0.25)
            try await registry.register(FerryDeviceToken("aa02"), for: "ada", at: longAgo + 60)
            try await registry.register(FerryDeviceToken("bb03"), for: "Zoë", at: longAgo)
        }
        try await eventually("the registry to close") { try folder.names() == [file] }
        return try await folder.sqliteVersion(file)
    }

    func check(_ folder: TemporaryDirectory) async throws {
        let registry = try await FerrySQLitePushRegistry(file: folder.file(file))
        #expect(try await registry.tokens(of: "Zoë").map(\.hex) == ["bb03"])
        // The time of a registration shows only in what may prune it.
        try await registry.prune(FerryDeviceToken("ff01"), deadSince: longAgo + 0.249)
        #expect(try await registry.tokens(of: "ada").map(\.hex) == ["ff01", "aa02"])
        try await registry.prune(FerryDeviceToken("ff01"), deadSince: longAgo + 0.25)
        #expect(try await registry.tokens(of: "ada").map(\.hex) == ["aa02"])
        withExtendedLifetime(folder) {}
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try await folder.sqlite(file, "PRAGMA user_version = \(version + 1)")
        try await folder.expectRefusal(.databaseTooNew, saying: "newer Ferry") {
            _ = try await FerrySQLitePushRegistry(file: folder.file(file))
        }
    }
}
