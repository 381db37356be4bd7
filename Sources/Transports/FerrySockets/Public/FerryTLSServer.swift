import FerryCore
import FoundationEssentials

/// A certificate and its key, for the server's side of ``FerrySocketStream/startTLS(as:timeout:)``.
public struct FerryTLSServer: Sendable {
    let engine: TLSServer

    /// Reads a chain, its own certificate first, and an unencrypted key. Each is PEM or DER; one PEM may hold both.
    ///
    /// `applicationProtocols` are for ALPN, the preferred first. A client that offers only others is refused.
    public init(certificateChain: Data, privateKey: Data, applicationProtocols: [String] = []) throws {
        try Self.validate(applicationProtocols)
        engine = try TLSServer(
            identity: TLSIdentity(certificateChain: certificateChain, privateKey: privateKey),
            protocols: applicationProtocols)
    }

    static func validate(_ applicationProtocols: [String]) throws(FerryError) {
        guard let name = applicationProtocols.first(where: { !(1...255).contains($0.utf8.count) }) else { return }
        throw FerryError(.invalidConfiguration, "An ALPN name has 1 to 255 bytes, unlike \(name.quoted)")
    }
}
