import Ferry
import FerryCore
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

enum Medium: CaseIterable { case memory, disk }

/// A time that passes only when told to.
final class ManualTime: Sendable {
    /// Friday, 15 January 2027, 08:00:00.
    static let start = Date(timeIntervalSince1970: 1_800_000_000)

    private let date = Mutex(start)

    var now: Date { date.withLock { $0 } }

    func advance(_ seconds: Double) { date.withLock { $0 += seconds } }
}

/// A session with a cache, and a scripted server for it.
struct Rig {
    let server: FerryFaultyServer
    let session: FerrySession
    let directory: TemporaryDirectory
    let time = ManualTime()

    init(
        _ medium: Medium = .memory, capacity: Int64 = 16 << 20,
        _ configure: (inout FerrySession.Configuration) -> Void = { _ in }
    ) async throws {
        (server, directory) = (try await FerryFaultyServer(), try TemporaryDirectory())
        var configuration = FerrySession.Configuration()
        configuration.cache =
            medium == .disk ? .disk(at: directory.url, capacity: capacity) : .memory(capacity: capacity)
        configuration.cacheClock = { [time] in time.now }
        configure(&configuration)
        session = FerrySession(configuration: configuration)
    }

    var cache: FerryCache { get throws { try #require(session.cache) } }

    @discardableResult
    func get(
        _ path: String = "/", _ headers: FerryHeaders = [:], policy: FerryCachePolicy? = nil, method: FerryMethod = .get
    ) async throws -> FerryResponse<Data> {
        var request = FerryRequest(url: server.url(path), method: method, headers: headers)
        request.cachePolicy = policy
        return try await session.data(for: request)
    }

    /// Whether anything is stored for `path`, of whatever age.
    func holds(_ path: String = "/") async throws -> Bool {
        do { try await get(path, policy: .returnCacheDataDontLoad) } catch FerryError.Code.notCached { return false }
        return true
    }
}

let anHour: FerryHeaders = ["Cache-Control": "max-age=3600"]

/// The date that many seconds after the time starts.
func date(_ seconds: Double) -> String { HTTPDate.text(for: ManualTime.start + seconds) }

func noise(_ count: Int, seed: UInt64 = 1) -> Data {
    var random = SeededGenerator(seed: seed)
    let words = (0...count / 8).map { _ in random.next() }
    return words.withUnsafeBytes { Data($0.prefix(count)) }
}

func errorCode(_ work: () async throws -> Any) async -> FerryError.Code? {
    do { _ = try await work() } catch { return (error as? FerryError)?.code }
    return nil
}

extension FerryResponse<Data> {
    /// The verdict and the body, such as "hit one".
    var outcome: String { "\(cacheVerdict) \(String(decoding: body, as: UTF8.self))" }
}

extension TemporaryDirectory {
    /// The files under one of the cache's folders.
    func cacheFiles(in folder: String = "entries") -> [URL] {
        let root = file("ferry-cache-1/\(folder)")
        return ((try? FileManager.default.subpathsOfDirectory(atPath: root.path)) ?? []).sorted()
            .filter { folder != "entries" || $0.contains("/") }.map { root.appendingPathComponent($0) }
    }
}
