import FerryCore
import FerrySockets

extension Dialer {
    /// A stream that leads to `destination`, or to the proxy itself if that forwards the requests.
    func reach(_ destination: Origin, through hop: ProxyHop, _ paths: PathGuard) async throws -> Link {
        let proxy: FerryProxy = hop.proxy
        guard proxy.isSOCKS else {
            if hop.forwards { return try await connect(to: proxy, paths) }
            return try await tunnel(through: proxy, paths) {
                try await ConnectTunnel.open(
                    to: destination, through: hop, on: $0, headerLimit: settings.maximumHeaderBytes)
            }
        }
        var addresses: ArraySlice<FerryIPAddress> = FerryIPAddress(destination.host).map { [$0] } ?? []
        if addresses.isEmpty, proxy.origin.scheme == "socks5" { addresses = try await resolve(destination.host)[...] }
        while true {
            let address: FerryIPAddress? = addresses.popFirst()
            do {
                return try await tunnel(through: proxy, paths) {
                    try await SOCKSTunnel.open(to: destination, at: address, through: proxy, on: $0)
                }
            } catch let error as SOCKSTunnel.Unreachable {
                if addresses.isEmpty { throw error.failure }
            }
        }
    }

    private func connect(to proxy: FerryProxy, _ paths: PathGuard) async throws -> Link {
        do {
            if proxy.origin.isSecure { try await proxyTLS.prepare() }
            var link: Link = try await connect(to: proxy.origin, paths)
            if proxy.origin.isSecure {
                link.stream = try await proxyTLS.secure(
                    link.stream, host: proxy.origin.host, port: proxy.origin.port, protocols: ["http/1.1"])
            }
            return link
        } catch let error as FerryError {
            // The code stays, as it tells what to do about it; the message says whose fault it is.
            throw FerryError(error.code, "The proxy \(proxy) cannot be used. \(error.message)", cause: error.cause)
        }
    }

    private func tunnel(
        through proxy: FerryProxy, _ paths: PathGuard, _ handshake: @LoopActor (AsyncSocket) async throws -> Void
    ) async throws -> Link {
        var link: Link = try await connect(to: proxy, paths)
        let socket: AsyncSocket = AsyncSocket(link.stream)
        do {
            try await handshake(socket)
        } catch {
            socket.close()
            guard let fault = error as? FerryError,
                [.connectionLost, .malformedMessage, .headersTooLarge].contains(fault.code)
            else { throw error }
            throw proxy.failure("opened no tunnel. \(fault.message)", cause: fault)
        }
        link.stream = socket.detach()
        return link
    }
}
