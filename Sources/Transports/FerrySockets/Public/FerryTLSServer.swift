import FerryCore
import FoundationEssentials

/// A certificate and its key, for the server's side of ``FerrySocketStream/startTLS(as:timeout:)``.
public struct FerryTLSServer: Sendable {
    let engine: TLSServer

    /// Reads a certificate chain, leaf first, and an unencrypted key. Each is PEM or DER, and one PEM may contain both.
    ///
    /// `applicationProtocols` lists ALPN protocols in order of preference. A client that offers only others is refused.
    public init(certificateChain: Data, privateKey: Data, applicationProtocols: [String] = []) throws {
        try Self.validate(applicationProtocols)
        engine = try TLSServer(
            identity: TLSIdentity(certificateChain: certificateChain, privateKey: privateKey),
            protocols: applicationProtocols)
    }

    static func validate(_ applicationProtocols: [String]) throws(FerryError) {
        guard let name = applicationProtocols.first(where: { !(1...255).contains($0.utf8.count) }) else { return }
        throw FerryError(.invalidConfiguration, "The ALPN name \(name.quoted) must have 1 to 255 bytes")
    }
}
