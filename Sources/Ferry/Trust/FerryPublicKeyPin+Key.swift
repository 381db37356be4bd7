import FerryCore
import FerrySockets
import FoundationEssentials

extension FerryPublicKeyPin {
    /// Makes the pin of a public key, or of a certificate's key, given as PEM or DER.
    ///
    /// - Throws: `invalidConfiguration`.
    public init(keyOrCertificate data: Data) throws { try self.init(of: data, named: "The data given as a pin") }
}
