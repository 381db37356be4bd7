import FerryCore

/// A proxy, and how to sign in to it. It rides in a request's attachments, and is part of its route.
package final class ProxyHop: Hashable, Sendable {
    /// Adds `Proxy-Authorization` for a method and a request target.
    package typealias Authorizer = @Sendable (inout FerryHeaders, FerryMethod, _ target: String) -> Void

    /// With the credential in use, so that a tunnel serves only the user who opened it.
    let proxy: FerryProxy
    /// Whether the proxy is given the requests to read and send on, rather than asked for a tunnel.
    let forwards: Bool
    let authorize: Authorizer?

    package init(_ proxy: FerryProxy, forwards: Bool, authorize: Authorizer?) {
        (self.proxy, self.forwards, self.authorize) = (proxy, forwards, authorize)
    }

    package static func == (left: ProxyHop, right: ProxyHop) -> Bool {
        left.proxy == right.proxy && left.forwards == right.forwards
    }

    package func hash(into hasher: inout Hasher) { hasher.combine(proxy.origin) }
}

/// Marks the error of a tunnel that the proxy wants a credential for.
package struct ProxyRefusal: Sendable {
    /// The fields of the 407; nil for SOCKS.
    package let headers: FerryHeaders?
}

extension FerryProxy {
    func failure(_ fault: String, cause: (any Error)? = nil) -> FerryError {
        FerryError(.proxyFailed, "The proxy \(self) \(fault)", cause: cause)
    }

    /// - Parameter isOutage: Whether the proxy tried and failed, rather than refused.
    func failure(_ fault: String, isOutage: Bool) -> FerryError {
        failure(fault, cause: isOutage ? FerryError(.cannotConnect, "The proxy could not reach the server") : nil)
    }

    func refusal(headers: FerryHeaders?) -> FerryError {
        let fault: String = credential == nil ? "wants a user and password" : "refused the credential"
        var error: FerryError = FerryError(.proxyAuthenticationRequired, "The proxy \(self) \(fault)")
        error.attachments[ProxyRefusal.self] = ProxyRefusal(headers: headers)
        return error
    }
}
