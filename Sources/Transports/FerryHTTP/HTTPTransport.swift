import FerryCore
import FerryReachability
import FerrySockets

/// Ferry's HTTP engine: HTTP/1.1, HTTP/2 and HTTP/3 over pooled connections. Releasing it closes each connection once
/// it is idle.
package final class HTTPTransport: FerryTransport {

    private let pool: ConnectionPool
    private let protocols: HTTPProtocols
    private let mayUpgradeToHTTP3: Bool

    package init(settings: FerryConnectionSettings) throws(FerryError) {
        let rules: KeyValuePairs<String, Bool> = [
            "maximumConnectionsPerHost must be at least 1": settings.maximumConnectionsPerHost > 0,
            "maximumPipelineDepth must be from 1 to 64": (1...64).contains(settings.maximumPipelineDepth),
            "maximumConnectionAge must be above zero": settings.maximumConnectionAge > .zero,
            "maximumHeaderBytes must be at least 1": settings.maximumHeaderBytes > 0,
            "addressPolicy and localAddress cannot apply to a unixSocketPath": settings.unixSocketPath == nil
                || (settings.addressPolicy.isDefault && settings.localAddress == nil),
            "httpVersions must hold one or more of HTTP/1.1, HTTP/2 and HTTP/3": !settings.httpVersions.isEmpty
                && !settings.httpVersions.contains(.http10),
        ]
        if let broken = rules.first(where: { !$0.value }) { throw FerryError(.invalidConfiguration, broken.key) }
        pool = ConnectionPool(settings: settings)
        let overTCP: Set<FerryHTTPVersion> = settings.httpVersions.subtracting([.http3])
        protocols = overTCP.isEmpty ? .http3 : overTCP.count > 1 ? .either : overTCP.contains(.http2) ? .http2 : .http1
        let obstacle: String? = Self.obstacleToHTTP3(in: settings)
        if overTCP.isEmpty, let obstacle { throw .onlyHTTP3(obstacle) }
        mayUpgradeToHTTP3 = obstacle == nil && !overTCP.isEmpty && settings.httpVersions.contains(.http3)
    }

    private static func obstacleToHTTP3(in settings: FerryConnectionSettings) -> String? {
        if !FerryHTTPVersion.defaults.contains(.http3) { return "needs Ferry's HTTP3 trait" }
        if settings.unixSocketPath != nil { return "cannot use a Unix socket" }
        if let maximum = settings.tls.maximumVersion, maximum != .tls13 { return "needs TLS 1.3" }
        return nil
    }

    deinit { shutDown() }

    package func shutDown() { EventLoop.shared.enqueue { [pool] in pool.shutDown() } }

    package func retireConnections() { EventLoop.shared.enqueue { [pool] in pool.drainAll() } }

    /// Sends a request whose `target` and timeouts the session has filled in.
    package func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var body: FerryBody? = request.body
        if let unprepared = body, !unprepared.isInMemory {
            body = try await request.load.interruptibly { try await unprepared.prepared() }
        }
        let exchange: Exchange = try makeExchange(for: request, body: body)
        let mayWait: Bool =
            exchange.plan.route.networkPolicy.waitsForConnectivity && pool.settings.unixSocketPath == nil
        if let handler = request.informationalHandler {
            return try await send(exchange.plan, mayWait: mayWait, informing: handler)
        }
        return try await mayWait ? sendWhenConnected(exchange) : run(exchange)
    }

    /// The handler runs in a task of its own, as the caller's code must not run on the loop.
    @inline(never)
    private func send(
        _ plan: RequestPlan, mayWait: Bool, informing handler: @escaping FerryRequest.InformationalHandler
    ) async throws -> FerryResponse<FerryBody> {
        let (responses, continuation) = AsyncStream.makeStream(
            of: FerryResponse<Void>.self, bufferingPolicy: .bufferingOldest(64))
        let reporter = Task { @concurrent in for await response in responses { await handler(response) } }
        defer { reporter.cancel() }
        var plan: RequestPlan = plan
        plan.informational = continuation
        let exchange = Exchange(plan: plan)
        let outcome: Result<FerryResponse<FerryBody>, FerryError>
        do { outcome = .success(try await mayWait ? sendWhenConnected(exchange) : run(exchange)) } catch let error
            as FerryError
        {
            // Report the 1xx responses that came before a failure too, such as the 104 that lets an upload resume.
            outcome = .failure(error)
        }
        continuation.finish()
        try await plan.request.load.interruptibly { await reporter.value }
        return try outcome.get()
    }

    /// Not inlined, which keeps the large plan out of the async frame.
    @inline(never)
    private func makeExchange(for request: FerryRequest, body: FerryBody?) throws -> Exchange {
        guard let target = request.target, target.origin.isHTTP else {
            throw FerryError(
                .unsupportedScheme, "The scheme \((request.target?.origin.scheme ?? "").quoted) is not supported")
        }
        try EventLoop.shared.start()
        if protocols == .http3 {
            guard target.origin.isSecure else { throw FerryError.onlyHTTP3("needs an https URL") }
            guard request.proxyHop == nil else { throw FerryError.onlyHTTP3("cannot go through a proxy") }
        }
        let route = Route(
            origin: target.origin, protocols: protocols,
            mayUpgradeToHTTP3: mayUpgradeToHTTP3 && target.origin.isSecure && request.proxyHop == nil,
            hop: request.proxyHop,
            networkPolicy: request.networkPolicy ?? pool.settings.networkPolicy,
            isThirdParty: pool.settings.tls.clientCertificate != nil
                && request.load?.isThirdParty(target.origin) == true)
        return Exchange(plan: try RequestPlan(request: request, body: body, path: target.pathAndQuery, route: route))
    }

    @inline(never)
    private func sendWhenConnected(_ first: Exchange) async throws -> FerryResponse<FerryBody> {
        var wait = ConnectivityWait(route: first.plan.route, monitor: pool.settings.pathMonitor)
        while true {
            let exchange = Exchange(plan: first.plan)
            do {
                return try await run(exchange)
            } catch let error as FerryError {
                // Wait for connectivity only after a failed connect, when nothing has been sent.
                try await wait.outlast(error, finding: exchange.failedDialSurvey, of: first.plan.request)
            }
        }
    }

    /// Sends the request, and resends it without `Expect` after a 417, or over HTTP/1.1 if HTTP/2 cannot carry it.
    @inline(__always)
    private func run(_ first: Exchange) async throws -> FerryResponse<FerryBody> {
        var exchange: Exchange = first
        while true {
            do {
                let response: FerryResponse<FerryBody> = try await exchange.run(in: pool)
                guard exchange.plan.expectsContinue, response.status.code == 417,
                    let plainer = await exchange.repeated(with: { $0.dropExpectation() })
                else { return response }
                exchange = plainer
            } catch let error as FerryError where error.code == .requestRefused || error.code == .headersTooLarge {
                guard await exchange.needsHTTP1, exchange.plan.route.protocols == .either,
                    let plainer = await exchange.repeated(with: { $0.route.requireHTTP1() })
                else { throw error }
                exchange = plainer
            }
        }
    }
}

extension Exchange {
    /// Copies the exchange with a modified plan. Nil if its body cannot be sent again.
    @inline(never)
    fileprivate func repeated(with change: @Sendable (inout RequestPlan) -> Void) -> Exchange? {
        guard plan.body?.isReplayable != false || !hasUsedBody else { return nil }
        var changed: RequestPlan = plan
        change(&changed)
        return Exchange(plan: changed, hasBeenResent: hasBeenResent)
    }
}

extension FerryError {
    fileprivate static func onlyHTTP3(_ obstacle: String) -> FerryError {
        FerryError(.unsupportedSetting, "Only HTTP/3 is allowed, and it \(obstacle)")
    }
}
