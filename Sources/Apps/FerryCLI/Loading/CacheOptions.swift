import Ferry
import FoundationEssentials

extension Flag {
    static let cache = Flag("cache", value: .directory, help: "Keep an HTTP cache here, between runs")
    static let cacheSize = Flag("cache-size", value: .text("MIB"), help: "Limit the cache's size (512)")
    static let cachePolicy = Flag(
        "cache-policy", value: .text("POLICY"),
        help: "One of \(CacheOptions.policies.map(\.name).joined(separator: ", "))")
}

/// The HTTP cache. As with curl, there is none unless it is asked for.
struct CacheOptions: LoadOptions {
    /// Reports what the cache did, for `-v`.
    private struct Reporter: FerryMiddleware {
        func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
            let response: FerryResponse<FerryBody> = try await next.send(request)
            let age: String? = response.cacheVerdict == .miss ? nil : response.headers["age"]
            Console.shared.note("* Cache: \(response.cacheVerdict)\(age.map { ", \($0) s old" } ?? "")")
            return response
        }
    }

    static let flags = FlagGroup("Cache", [.cache, .cacheSize, .cachePolicy])

    static let policies: [(name: String, policy: FerryCachePolicy)] = [
        ("default", .useProtocolCachePolicy), ("reload", .reloadIgnoringLocalCacheData),
        ("reload-all", .reloadIgnoringLocalAndRemoteCacheData), ("revalidate", .reloadRevalidatingCacheData),
        ("prefer-cache", .returnCacheDataElseLoad), ("only-if-cached", .returnCacheDataDontLoad),
        ("stale-if-error", .returnStaleDataOnError),
    ]

    private let arguments: Arguments

    init(_ arguments: Arguments) { self.arguments = arguments }

    func configure(_ configuration: inout FerrySession.Configuration) throws {
        let names: String = Self.policies.map(\.name).joined(separator: ", ")
        let policy: FerryCachePolicy? = try arguments.value(.cachePolicy, expecting: "one of \(names)") { text in
            Self.policies.first { text == $0.name || text == $0.policy.description }?.policy
        }
        let mebibytes: Int? = try arguments.integer(.cacheSize, in: 1...1 << 30)
        guard let folder = arguments.value(.cache).map(URL.init(typedPath:)) else {
            guard policy == nil, mebibytes == nil else {
                throw Failure.usage("The cache options have no effect without a cache", advice: "Add --cache DIR")
            }
            configuration.cache = nil
            return
        }
        configuration.cache = mebibytes.map { .disk(at: folder, capacity: Int64($0) << 20) } ?? .disk(at: folder)
        if let policy { configuration.cachePolicy = policy }
        if arguments[.verbose] { configuration.middleware.append(Reporter()) }
    }
}
