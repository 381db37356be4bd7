import FerryCore
import FerrySockets

extension Dialer {
    /// A stream that leads to `destination`, or to the proxy itself if that forwards the requests.
    func reach(_ destination: Origin, through hop: ProxyHop, _ paths: PathGuard) async throws -> Link {
        let proxy: FerryProxy = hop.proxy
        if hop.forwards { return try await connect(to: proxy, paths) }
        var addresses: ArraySlice<FerryIPAddress> = try await self.addresses(of: destination, for: proxy)[...]
        while true {
            let address: FerryIPAddress? = addresses.popFirst()
            do {
                return try await tunnel(through: proxy, paths) { socket in
                    if proxy.isSOCKS {
                        try await SOCKSTunnel.open(to: destination, at: address, through: proxy, on: socket)
                    } else {
                        let place = Origin(
                            scheme: destination.scheme, host: address?.description ?? destination.host,
                            port: destination.port)
                        try await ConnectTunnel.open(
                            to: place, through: hop, on: socket, headerLimit: settings.maximumHeaderBytes)
                    }
                }
            } catch let error as TunnelRefusal {
                if addresses.isEmpty { throw error.failure }
            }
        }
    }

    /// The addresses to ask the proxy for, in turn. None leaves the name to the proxy.
    private func addresses(of destination: Origin, for proxy: FerryProxy) async throws -> [FerryIPAddress] {
        // Under an address policy, the proxy's own lookup could give another address than the one that was checked.
        guard proxy.origin.scheme == "socks5" || !settings.addressPolicy.isDefault else {
            return FerryIPAddress(destination.host).map { [$0] } ?? []
        }
        return try settings.addressPolicy.permitted(try await addresses(of: destination), of: destination)
    }

    private func connect(to proxy: FerryProxy, _ paths: PathGuard) async throws -> Link {
        do {
            if proxy.origin.isSecure { try await proxyTLS.prepare() }
            var link: Link = try await connect(to: proxy.origin, isProxy: true, paths)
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
        let socket = AsyncSocket(link.stream)
        do {
            try await handshake(socket)
        } catch {
            socket.close()
            guard let fault = error as? FerryError,
                [.connectionLost, .malformedMessage, .headersTooLarge].contains(fault.code)
            else { throw error }
            throw proxy.failure("did not open a tunnel. \(fault.message)", cause: fault)
        }
        link.stream = socket.detach()
        return link
    }
}
