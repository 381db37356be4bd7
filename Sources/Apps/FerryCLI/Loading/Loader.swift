import Ferry
import FoundationEssentials

/// A group of flags that shapes a session or its requests. List it in ``Loader`` and every command that loads has it.
protocol LoadOptions: Sendable {
    static var flags: FlagGroup { get }

    /// Checks the flags and reads the files that they name, before any request.
    init(_ arguments: Arguments) async throws

    func configure(_ configuration: inout FerrySession.Configuration) throws
    func prepare(_ request: inout FerryRequest) throws
    /// Runs after the last load, whether or not that succeeded.
    func finish() async throws
}

extension LoadOptions {
    func configure(_ configuration: inout FerrySession.Configuration) throws {}
    func prepare(_ request: inout FerryRequest) throws {}
    func finish() async throws {}
}

/// A session and its requests, as the flags ask for them.
struct Loader: Sendable {
    /// For every command that loads URLs. They apply in this order.
    static let commonOptions: [any LoadOptions.Type] = [
        RequestOptions.self,
        RedirectOptions.self,
        ConnectionOptions.self,
        AddressOptions.self,
        LimitOptions.self,
        SignInOptions.self,
        TrustOptions.self,
        ProxyOptions.self,
        NetworkOptions.self,
        FTPOptions.self,
        BonjourOptions.self,
        CacheOptions.self,
        CookieOptions.self,
        RetryOptions.self,
        IgnoredOptions.self,
        // Last, so that it reports each request as it is sent.
        ReportOptions.self,
    ]

    /// The few that a command which reads a ``Source`` offers.
    static let sourceOptions: [any LoadOptions.Type] = [
        RequestOptions.self, RedirectOptions.self, ConnectionOptions.self, SignInOptions.self, TrustOptions.self,
        AddressOptions.self, ProxyOptions.self, FTPOptions.self, BonjourOptions.self,
    ]
    static var sourceFlags: [FlagGroup] { sourceOptions.map { $0.flags } }

    let session: FerrySession
    private let options: [any LoadOptions]

    /// - Parameter adjust: The command's own settings, applied after the flags'.
    init(
        _ arguments: Arguments, options types: [any LoadOptions.Type] = commonOptions,
        adjust: (inout FerrySession.Configuration) -> Void = { _ in }
    ) async throws {
        var options: [any LoadOptions] = []
        var configuration = FerrySession.Configuration()
        configuration.schemes["file"] = FerryFileTransport()
        for type in types { options.append(try await type.init(arguments)) }
        for group in options { try group.configure(&configuration) }
        adjust(&configuration)
        self.options = options
        session = FerrySession(configuration: configuration)
    }

    /// A request with the flags applied. `-X` and `-H` replace what is given here.
    func request(for url: URL, method: FerryMethod = .get, body: FerryBody? = nil) throws -> FerryRequest {
        var request = FerryRequest(url: url, method: method, body: body)
        for group in options { try group.prepare(&request) }
        return request
    }

    /// Call it once, after the last load.
    func finish() async throws {
        // A stale response may still be revalidating in the background.
        if session.cache != nil { await session.finishTasksAndInvalidate() }
        for group in options { try await group.finish() }
    }
}
