/// A proxy and its authentication. It is part of a request's route.
package final class ProxyHop: Hashable, Sendable {
    /// Adds `Proxy-Authorization` for a method and a request target.
    package typealias Authorizer = @Sendable (inout FerryHeaders, FerryMethod, _ target: String) -> Void

    /// With the credential in use, so that a tunnel serves only the user who opened it.
    package let proxy: FerryProxy
    /// Whether the proxy is given the requests to read and send on, rather than asked for a tunnel.
    package let forwards: Bool
    /// For the request that opens a tunnel, as some proxies admit clients by it. It does not make another route.
    package let userAgent: String?
    package let authorize: Authorizer?

    package init(_ proxy: FerryProxy, forwards: Bool, userAgent: String?, authorize: Authorizer?) {
        self.proxy = proxy
        self.forwards = forwards
        self.userAgent = userAgent
        self.authorize = authorize
    }

    package static func == (left: ProxyHop, right: ProxyHop) -> Bool {
        left.proxy == right.proxy && left.forwards == right.forwards
    }

    package func hash(into hasher: inout Hasher) { hasher.combine(proxy.origin) }
}

/// What the engine throws when a proxy wants a credential for a tunnel.
package struct ProxyRefusal: Error {
    /// What the request fails with if there is none to give.
    package let failure: FerryError
    /// The fields of the 407; nil for SOCKS.
    package let headers: FerryHeaders?

    package init(by proxy: FerryProxy, headers: FerryHeaders?) {
        let fault: String = proxy.credential == nil ? "requires a user name and password" : "refused the credential"
        failure = FerryError(.proxyAuthenticationRequired, "The proxy \(proxy) \(fault)")
        self.headers = headers
    }
}
