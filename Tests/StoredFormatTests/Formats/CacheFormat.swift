import Ferry
import FerryTestSupport
import Foundation
import Testing

struct CacheFormat: StoredFormat {
    private struct Entry {
        let path: String
        var asking: FerryHeaders = [:]
        var status: FerryStatus = 200
        var headers: FerryHeaders = [:]
        let body: Data
    }

    let name = "cache"

    private let entries = [
        Entry(
            path: "/page?q=1", status: FerryStatus(code: 203, reason: "Second Hand"),
            headers: ["ETag": "\"one\"", "Link": "<a>", "link": "<b>", "X-Note": "café"], body: Data("page".utf8)),
        Entry(path: "/word", asking: ["Accept-Language": "de"], headers: ["Vary": "Accept-Language"], body: Data([1])),
        Entry(path: "/word", asking: ["Accept-Language": "fr"], headers: ["Vary": "Accept-Language"], body: Data([2])),
        Entry(path: "/mine", asking: ["Authorization": "Bearer sample-a"], body: Data([3])),
        Entry(path: "/mine", asking: ["Authorization": "Bearer sample-b"], body: Data([4])),
        Entry(path: "/gone", status: 410, body: Data()),
        // Just over one block of checksums.
        Entry(path: "/long", body: pattern((256 << 10) + 1)),
    ]

    func write(in folder: TemporaryDirectory) async throws -> Int {
        for entry in entries {
            var headers = entry.headers
            headers["Cache-Control"] = "max-age=600"
            let transport = CannedTransport { [headers] _ in (entry.status, headers, .data(entry.body)) }
            _ = try await session(transport, in: folder, at: longAgo).data(for: request(for: entry))
        }
        try await eventually {
            let paths = try FileManager.default.subpathsOfDirectory(atPath: folder.path)
            return paths.count { $0.split(separator: "/").count == 4 } == entries.count
        }
        return try #require(folder.names().first.flatMap { Int($0.trimmingPrefix("ferry-cache-")) })
    }

    func check(_ folder: TemporaryDirectory) async throws {
        let session = session(.unused, in: folder, at: longAgo + 100)
        for entry in entries {
            let response = try await session.data(for: request(for: entry))
            #expect(response.status.code == entry.status.code && response.status.reason == entry.status.reason)
            #expect(response.version == .http2 && response.headers["Age"] == "100")
            #expect(response.headers["Cache-Control"] == "max-age=600")
            for field in entry.headers {
                #expect(response.headers.values(for: field.name) == entry.headers.values(for: field.name))
            }
            #expect(response.body == entry.body)
        }
        #expect(try await session.cache?.storedBytes == 78 * 4096)
        withExtendedLifetime(folder) {}
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        let newer = "ferry-cache-\(version + 1)"
        try FileManager.default.moveItem(at: folder.file("ferry-cache-\(version)"), to: folder.file(newer))
        let before = try folder.files()
        let session = session(CannedTransport { _ in (200, [:], .text("loaded")) }, in: folder, at: longAgo)
        #expect(try await session.data(for: request(for: entries[0])).body == Data("loaded".utf8))
        try await session.cache?.removeAll()
        #expect(try folder.files().filter { $0.key.hasPrefix(newer) } == before)
    }

    private func request(for entry: Entry) throws -> FerryRequest {
        FerryRequest(url: try url("https://example.test" + entry.path), headers: entry.asking)
    }

    private func session(_ transport: CannedTransport, in folder: TemporaryDirectory, at now: Date) -> FerrySession {
        transport.session {
            $0.cache = .disk(at: folder.url)
            $0.cacheClock = { now }
        }
    }
}
