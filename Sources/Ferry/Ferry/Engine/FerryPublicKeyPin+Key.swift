#if FERRY_ENGINE
    import FerryCore
    import FerrySockets
    import FerryPlatform

    extension FerryPublicKeyPin {
        /// Makes the pin of a public key, or of a certificate's key, given as PEM or DER. Linux only.
        ///
        /// - Throws: `invalidConfiguration`.
        public init(keyOrCertificate data: Data) throws { try self.init(of: data, named: "The data given as a pin") }
    }
#endif
