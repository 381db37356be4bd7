import FerryCore
import FerryReachability
import FerrySockets

/// Ferry's own engine: HTTP/1.1 and HTTP/2 over pooled connections. Dropping it closes them as they fall idle.
package final class HTTPTransport: FerryTransport {
    package struct Settings: Sendable {
        package var maximumConnectionsPerHost: Int = 256
        package var maximumPipelineDepth: Int = 1
        package var idleConnectionLifetime: Duration = .seconds(30)
        package var maximumConnectionAge: Duration = .seconds(300)
        package var maximumHeaderBytes: Int = 256 << 10
        package var protocols: HTTPProtocols = .either
        package var http2: HTTP2Options = HTTP2Options()
        package var tls: FerryTLSConfiguration = FerryTLSConfiguration()
        package var proxyTLS: FerryTLSConfiguration = FerryTLSConfiguration()
        package var resolver: (any FerryResolver)?
        package var unixSocketPath: String?
        package var networkPolicy: FerryNetworkPolicy = FerryNetworkPolicy()
        package var pathMonitor: (any FerryPathMonitor)?

        package init() {}
    }

    private let pool: ConnectionPool

    package init(settings: Settings) { pool = ConnectionPool(settings: settings) }

    deinit { shutDown() }

    package func shutDown() { EventLoop.shared.enqueue { [pool] in pool.shutDown() } }

    /// Sends a request whose `target` and timeouts the session has filled in.
    package func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var body: FerryBody? = request.body
        if let unprepared = body, !unprepared.isInMemory {
            body = try await request.load.interruptibly { try await unprepared.prepared() }
        }
        let exchange: Exchange = try makeExchange(for: request, body: body)
        let mayWait: Bool =
            exchange.plan.route.networkPolicy.waitsForConnectivity && pool.settings.unixSocketPath == nil
        return try await mayWait ? sendWhenConnected(exchange) : run(exchange)
    }

    /// Not inlined, which keeps the large plan out of the async frame.
    @inline(never)
    private func makeExchange(for request: FerryRequest, body: FerryBody?) throws -> Exchange {
        guard let target = request.target, target.origin.isHTTP else {
            throw FerryError(
                .unsupportedScheme, "The scheme \((request.target?.origin.scheme ?? "").quoted) is not supported")
        }
        try EventLoop.shared.start()
        let route: Route = Route(
            origin: target.origin, protocols: pool.settings.protocols, hop: request.attachments[ProxyHop.self],
            networkPolicy: request.networkPolicy ?? pool.settings.networkPolicy,
            isThirdParty: pool.settings.tls.clientCertificate != nil
                && request.load?.isThirdParty(target.origin) == true)
        return Exchange(plan: try RequestPlan(request: request, body: body, path: target.pathAndQuery, route: route))
    }

    @inline(never)
    private func sendWhenConnected(_ first: Exchange) async throws -> FerryResponse<FerryBody> {
        var wait: ConnectivityWait = ConnectivityWait(route: first.plan.route, monitor: pool.settings.pathMonitor)
        while true {
            do {
                return try await run(Exchange(plan: first.plan))
            } catch let error as FerryError {
                // Only a failed dial is outlasted, and a request is at a dial only while it is safe to send.
                try await wait.outlast(error, of: first.plan.request.load)
            }
        }
    }

    /// Sends once more, in a plainer way, where the server has refused only the way that it was asked.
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
            } catch let error as FerryError where error.attachments.contains(HTTP1Required.self) {
                guard exchange.plan.route.protocols == .either,
                    let plainer = await exchange.repeated(with: { $0.route.protocols = .http1 })
                else { throw error }
                exchange = plainer
            }
        }
    }
}

/// Marks the error of a stream that the server reset with `HTTP_1_1_REQUIRED`.
struct HTTP1Required: Sendable {}

extension Exchange {
    /// The same request by a changed plan; nil if its body cannot be sent again.
    @inline(never)
    fileprivate func repeated(with change: @Sendable (inout RequestPlan) -> Void) -> Exchange? {
        guard plan.body?.isReplayable != false || !hasUsedBody else { return nil }
        var changed: RequestPlan = plan
        change(&changed)
        return Exchange(plan: changed)
    }
}
