internal import CFerryOpenSSL
import FerryCore
import FerrySockets

/// Gives libcurl the trust stores that HTTP uses. Given files instead, it would parse them for every data connection.
struct TrustedRoots {
    /// Nil where the server is not verified by TLS.
    private let server: TrustStore?
    /// Nil unless there is an HTTPS proxy.
    private let proxy: TrustStore?

    /// It may read files.
    init(for route: Route, library: CurlLibrary) throws {
        server = try route.tls.flatMap { $0.verifiesServer ? try TrustStore.load($0.roots) : nil }
        proxy = route.hasTLSProxy ? try TrustStore.load(.system) : nil
        guard isEmpty || library.sharesOpenSSL else {
            throw FerryError(.libraryUnavailable, "TLS for FTP needs a libcurl that is built with the system's OpenSSL")
        }
    }

    var isEmpty: Bool { server == nil && proxy == nil }

    /// Prepares the `SSL_CTX` of one handshake. Returns whether it succeeded.
    func install(in context: OpaquePointer) -> Bool {
        // libcurl does not say whose handshake this is, but only the server's is given a maximum version.
        let isProxy: Bool = proxy != nil && SSL_CTX_ctrl(context, SSL_CTRL_GET_MAX_PROTO_VERSION, 0, nil) == 0
        return (isProxy ? proxy : server)?.install(in: context) ?? true
    }
}
