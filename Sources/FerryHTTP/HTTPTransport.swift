import FerryCore
import FerryReachability
import FerrySockets

/// Ferry's own engine: HTTP/1.1 and HTTP/2 over pooled connections. Dropping it closes them as they fall idle.
package final class HTTPTransport: FerryTransport {
    package struct Settings: Sendable {
        package var maximumConnectionsPerHost: Int = 6
        package var maximumPipelineDepth: Int = 1
        package var idleConnectionLifetime: Duration = .seconds(30)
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
        guard let target = request.target, target.origin.isHTTP else {
            throw FerryError(
                .unsupportedScheme, "The scheme \((request.target?.origin.scheme ?? "").quoted) is not supported")
        }
        try EventLoop.shared.start()
        let route: Route = Route(
            origin: target.origin, protocols: pool.settings.protocols, hop: request.attachments[ProxyHop.self],
            networkPolicy: request.networkPolicy ?? pool.settings.networkPolicy)
        var body: FerryBody? = request.body
        if let unprepared = body, case .provider = unprepared.storage {
            body = try await request.load.interruptibly { try await unprepared.prepared() }
        }
        let plan: RequestPlan = try RequestPlan(request: request, body: body, target: target, route: route)
        let mayWait: Bool = route.networkPolicy.waitsForConnectivity && pool.settings.unixSocketPath == nil
        return try await mayWait ? sendWhenConnected(plan) : send(plan)
    }

    private func sendWhenConnected(_ plan: RequestPlan) async throws -> FerryResponse<FerryBody> {
        var wait: ConnectivityWait = ConnectivityWait(
            route: plan.route, monitor: pool.settings.pathMonitor)
        while true {
            do {
                return try await send(plan)
            } catch let error as FerryError {
                // Only a failed dial is outlasted, and a request is at a dial only while it is safe to send.
                try await wait.outlast(error, of: plan.request.load)
            }
        }
    }

    /// Sends once more, in a plainer way, where the server has refused only the way that it was asked.
    private func send(_ plan: RequestPlan) async throws -> FerryResponse<FerryBody> {
        let exchange: Exchange = Exchange(plan: plan)
        var plainer: RequestPlan
        do {
            let response: FerryResponse<FerryBody> = try await exchange.run(in: pool)
            guard plan.expectsContinue, response.status.code == 417, await exchange.isBodyIntact else {
                return response
            }
            plainer = plan
            plainer.dropExpectation()
        } catch let error as FerryError where error.attachments[HTTP1Required.self] != nil {
            guard plan.route.protocols == .either, await exchange.isBodyIntact else { throw error }
            plainer = plan
            plainer.route.protocols = .http1
        }
        return try await send(plainer)
    }
}

/// Marks the error of a stream that the server reset with `HTTP_1_1_REQUIRED`.
struct HTTP1Required: Sendable {}

extension Exchange {
    fileprivate var isBodyIntact: Bool { plan.body?.isReplayable != false || !hasUsedBody }
}
