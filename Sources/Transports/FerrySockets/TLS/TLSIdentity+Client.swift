internal import CFerryOpenSSL
import FerryCore
import FoundationEssentials

extension TLSIdentity {
    /// Reads and decrypts a client certificate. It blocks.
    init(_ client: FerryClientCertificate) throws {
        let certificate: (data: Data, name: String) = try Self.read(client.certificate, as: "client certificate")
        let key: (data: Data, name: String) = try client.key.map { try Self.read($0, as: "private key") } ?? certificate
        let lock = Lock(passphrase: client.passphrase)
        if let bundle = try OldCiphers.allowing({ try lock.openBundle(certificate.data, named: certificate.name) }) {
            try self.init(certificateChain: bundle.chain, privateKey: bundle.key)
            return
        }
        // For an error that names the file.
        _ = try CertificateFile.certificates(in: certificate.data, named: certificate.name)
        let plain: Data = try OldCiphers.allowing { try lock.openKey(key.data, named: key.name) }
        try self.init(certificateChain: certificate.data, privateKey: plain)
    }

    private static func read(_ source: FerryClientCertificate.Source, as role: String) throws -> (Data, String) {
        switch source {
        case .data(let data): return (data, "The \(role)")
        case .file(let url):
            let path: String = try url.filePath(or: .invalidConfiguration)
            // An error would quote the path.
            guard !path.contains("-----BEGIN") else {
                throw FerryError(.invalidConfiguration, "The \(role) is PEM text, where the name of a file is expected")
            }
            let data: Data = try CertificateFile.read(path, failure: "The \(role) is unreadable")
            return (data, "The \(role) \(path.quoted)")
        }
    }
}

/// Takes the passphrase off keys. What it returns is encoded, and so belongs to no library context.
private struct Lock {
    let passphrase: String?

    /// The chain as PEM and the key as DER; nil if `data` is not PKCS #12.
    func openBundle(_ data: Data, named name: String) throws -> (chain: Data, key: Data)? {
        guard let bundle = CertificateFile.withSource(data, { d2i_PKCS12_bio($0, nil) }) else { return nil }
        var (key, leaf, issuers): (OpaquePointer?, OpaquePointer?, OpaquePointer?) = (nil, nil, nil)
        defer {
            PKCS12_free(bundle)
            EVP_PKEY_free(key)
            X509_free(leaf)
            OPENSSL_sk_pop_free(issuers) { X509_free(OpaquePointer($0)) }
        }
        guard PKCS12_parse(bundle, passphrase ?? "", &key, &leaf, &issuers) == 1 else {
            let reason: Int32 = ferry_error_reason(ERR_peek_last_error(), ERR_LIB_PKCS12)
            if reason == PKCS12_R_MAC_VERIFY_FAILURE { throw locked(name) }
            throw FerryError(.invalidConfiguration, "\(name) cannot be decrypted: \(OpenSSLError.take().reason)")
        }
        guard key != nil, leaf != nil else {
            throw FerryError(.invalidConfiguration, "\(name) does not hold both a certificate and its private key")
        }
        var chain: Data = CertificateFile.written { PEM_write_bio_X509($0, leaf) }
        for issuer in CertificateHandle.all(in: issuers) {
            chain += CertificateFile.written { PEM_write_bio_X509($0, issuer.pointer) }
        }
        return (chain, CertificateFile.written { i2d_PrivateKey_bio($0, key) })
    }

    /// The key as DER.
    func openKey(_ data: Data, named name: String) throws -> Data {
        let text: Data = CertificateFile.tidiedPEM(data)
        // Given a passphrase, even an empty one, OpenSSL never prompts on the terminal.
        let key: OpaquePointer? = (passphrase ?? "").withCString { phrase in
            let phrase = UnsafeMutableRawPointer(mutating: phrase)
            return CertificateFile.withSource(data) { d2i_PrivateKey_bio($0, nil) }
                ?? CertificateFile.withSource(data) { d2i_PKCS8PrivateKey_bio($0, nil, nil, phrase) }
                ?? CertificateFile.withSource(text) { PEM_read_bio_PrivateKey($0, nil, nil, phrase) }
        }
        defer { EVP_PKEY_free(key) }
        if key != nil { return CertificateFile.written { i2d_PrivateKey_bio($0, key) } }
        let sealed: OpaquePointer? = CertificateFile.withSource(data) { d2i_PKCS8_bio($0, nil) }
        defer { X509_SIG_free(sealed) }
        if sealed != nil || text.firstRange(of: Data("ENCRYPTED".utf8)) != nil { throw locked(name) }
        throw FerryError(.invalidConfiguration, "\(name) holds no private key in PEM or DER form")
    }

    private func locked(_ name: String) -> FerryError {
        let fault: String = passphrase == nil ? "needs a passphrase" : "does not open with that passphrase"
        return FerryError(.invalidConfiguration, "\(name) \(fault)")
    }
}

/// Keychain and older Windows encrypt with RC2, which OpenSSL 3 keeps in its legacy provider. That is loaded into a
/// library context of its own, so that the rest of the process gains no weak cipher.
private enum OldCiphers {
    /// Unsafe: OpenSSL locks it.
    nonisolated(unsafe) private static let context: OpaquePointer? = {
        let context: OpaquePointer? = OSSL_LIB_CTX_new()
        for provider in ["default", "legacy"] where context != nil { OSSL_PROVIDER_load(context, provider) }
        ERR_clear_error()
        return context
    }()

    static func allowing<Value>(_ work: () throws -> Value) rethrows -> Value {
        let usual: OpaquePointer? = OSSL_LIB_CTX_set0_default(context)
        defer {
            ERR_clear_error()
            OSSL_LIB_CTX_set0_default(usual)
        }
        return try work()
    }
}
