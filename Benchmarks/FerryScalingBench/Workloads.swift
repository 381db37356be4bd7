import Ferry
import FoundationEssentials

/// Work that grows with a count. docs/benchmarks.md describes each.
struct Workloads: Sendable {
    let url: URL
    let roots: URL
    let folder: URL

    @concurrent
    func run(_ name: String, count: Int) async throws {
        var configuration = FerrySession.Configuration()
        configuration.tls.roots = .file(roots)
        configuration.resolver = LoopbackResolver()
        let cacheFolder: URL = folder.appending(path: "\(count)")
        switch name {
        case "requests": try await load(count, atOnce: 64, FerrySession(configuration: configuration)) { _ in url }
        case "queued": try await load(count, atOnce: count, FerrySession(configuration: configuration)) { _ in url }
        case "cancelled": try await cancel(count, configuration)
        case "hosts": try await load(count, atOnce: 64, FerrySession(configuration: configuration), at: host)
        case "cookies": try await cookies(count)
        case "memory": try await cache(count, in: .memory(capacity: 1 << 30), configuration)
        case "disk": try await cache(count, in: .disk(at: cacheFolder, capacity: 1 << 30), configuration)
        case "full-memory": try await churn(count, in: .memory(capacity: Int64(count) << 9), configuration)
        case "full-disk":
            try await churn(count, in: .disk(at: cacheFolder, capacity: Int64(count) << 10), configuration)
        default: throw Failure(description: "There is no workload \(name)")
        }
    }

    private func host(_ number: Int) -> URL { URL(string: "http://site\(number).test:\(url.port ?? 80)/small") ?? url }

    private func entry(_ number: Int) -> URL { URL(string: "\(url.absoluteString)?\(number)") ?? url }

    private func load(
        _ count: Int, atOnce callers: Int, _ session: FerrySession, expecting verdict: FerryCacheVerdict = .miss,
        at address: @escaping @Sendable (Int) -> URL
    ) async throws {
        try await withThrowingDiscardingTaskGroup { group in
            for caller in 0..<callers {
                group.addTask {
                    for number in stride(from: caller, to: count, by: callers) {
                        let response: FerryResponse<Data> = try await session.data(from: address(number)).validated()
                        guard response.cacheVerdict != verdict else { continue }
                        throw Failure(description: "Request \(number) was a \(response.cacheVerdict)")
                    }
                }
            }
        }
    }

    /// Queues them all behind a response that is not read, and cancels them from the back.
    private func cancel(_ count: Int, _ configuration: FerrySession.Configuration) async throws {
        var configuration: FerrySession.Configuration = configuration
        configuration.maximumConnectionsPerHost = 1
        let session = FerrySession(configuration: configuration)
        try await session.stream(FerryRequest(url: url.deletingLastPathComponent().appending(path: "large"))) { _ in
            let tasks: [FerryTask<FerryResponse<Data>>] = (0..<count).map { _ in
                session.dataTask(for: FerryRequest(url: url))
            }
            for task in tasks { task.resume() }
            try await Task.sleep(for: .microseconds(50 * count))
            for task in tasks.reversed() { task.cancel() }
            for task in tasks where (try? await task.value) != nil { throw Failure(description: "One was not queued") }
        }
    }

    /// Ten for each site. Each is set, looked up once, saved and read back.
    private func cookies(_ count: Int) async throws {
        let (jar, file): (FerryCookieJar, URL) = (FerryCookieJar(), folder.appending(path: "cookies.txt"))
        for number in 0..<count {
            jar.setCookies(from: ["Set-Cookie": "c\(number)=value; Max-Age=3600"], for: host(number / 10))
        }
        for number in 0..<count where jar.cookies(for: host(number / 10)).count != 10 {
            throw Failure(description: "Site \(number / 10) lacks a cookie")
        }
        try await jar.save(to: file)
        _ = try await FerryCookieJar().load(from: file)
    }

    private func cache(
        _ count: Int, in storage: FerryCache.Storage, _ configuration: FerrySession.Configuration
    ) async throws {
        let session: FerrySession = caching(in: storage, configuration)
        try await load(count, atOnce: 16, session, at: entry)
        try await load(count, atOnce: 16, session, expecting: .hit, at: entry)
    }

    private func churn(
        _ count: Int, in storage: FerryCache.Storage, _ configuration: FerrySession.Configuration
    ) async throws {
        try await load(count, atOnce: 16, caching(in: storage, configuration), at: entry)
    }

    private func caching(in storage: FerryCache.Storage, _ configuration: FerrySession.Configuration) -> FerrySession {
        var configuration: FerrySession.Configuration = configuration
        configuration.cache = storage
        configuration.cacheHook = { response in
            var headers: FerryHeaders = response.headers
            headers["Cache-Control"] = "max-age=3600"
            return headers
        }
        return FerrySession(configuration: configuration)
    }
}

private struct LoopbackResolver: FerryResolver {
    func addresses(for host: String) async throws -> [FerryIPAddress] { ["127.0.0.1"].compactMap(FerryIPAddress.init) }
}
