internal import CFerryOpenSSL
import FerryCore
import FerryCrypto
import FoundationEssentials

/// A certificate, the intermediates behind it, and its private key.
package struct TLSIdentity: Sendable {
    private let leaf: CertificateHandle
    private let intermediates: ArraySlice<CertificateHandle>
    private let key: KeyHandle

    /// Reads a chain, its own certificate first, and an unencrypted key. Each is PEM or DER; one PEM may hold both.
    package init(certificateChain: Data, privateKey: Data) throws(FerryError) {
        keepOpenSSLPastExit()
        let chain: [CertificateHandle] = try CertificateFile.certificates(
            in: certificateChain, named: "The certificate chain")
        defer { ERR_clear_error() }
        guard let key = KeyHandle.reading(privateKey) else {
            throw FerryError(.invalidConfiguration, "The private key is not an unencrypted key in PEM or DER form")
        }
        leaf = chain[0]
        intermediates = chain.dropFirst()
        self.key = key
        guard X509_check_private_key(leaf.pointer, key.pointer) == 1 else {
            throw FerryError(.invalidConfiguration, "The private key does not belong to the chain's first certificate")
        }
    }

    /// Makes a key, and a self-signed certificate for localhost, 127.0.0.1 and ::1 that lasts a week.
    package static func loopback() throws(FerryError) -> TLSIdentity {
        keepOpenSSLPastExit()
        guard let key = KeyHandle.makeP256(), let leaf = X509_new().map(CertificateHandle.init)
        else { throw OpenSSLError.take().asFerryError }
        let identity = TLSIdentity(leaf: leaf, key: key)
        let (certificate, day): (OpaquePointer, Int) = (leaf.pointer, 86_400)
        let name: OpaquePointer? = X509_get_subject_name(certificate)
        // Roots are found by name, so two that are trusted together must not share one.
        let commonName: String = "Ferry loopback \(UInt64.random(in: 0...UInt64.max))"
        let hosts: OpaquePointer? = X509V3_EXT_conf_nid(
            nil, nil, NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1,IP:::1")
        defer { X509_EXTENSION_free(hosts) }
        guard X509_set_version(certificate, Int(X509_VERSION_3)) == 1,
            ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1,
            X509_gmtime_adj(X509_getm_notBefore(certificate), -day) != nil,
            X509_gmtime_adj(X509_getm_notAfter(certificate), 7 * day) != nil,
            X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_ASC, commonName, -1, -1, 0) == 1,
            X509_set_issuer_name(certificate, name) == 1, X509_set_pubkey(certificate, key.pointer) == 1,
            X509_add_ext(certificate, hosts, -1) == 1, X509_sign(certificate, key.pointer, EVP_sha256()) > 0
        else { throw OpenSSLError.take().asFerryError }
        return identity
    }

    private init(leaf: CertificateHandle, key: KeyHandle) {
        self.leaf = leaf
        intermediates = []
        self.key = key
    }

    /// The identity's own certificate, as PEM.
    package var certificatePEM: Data { CertificateFile.written { PEM_write_bio_X509($0, leaf.pointer) } }

    func install(in context: TLSContextHandle) throws(FerryError) {
        guard SSL_CTX_use_certificate(context.pointer, leaf.pointer) == 1,
            SSL_CTX_use_PrivateKey(context.pointer, key.pointer) == 1,
            intermediates.allSatisfy({ SSL_CTX_ctrl(context.pointer, SSL_CTRL_CHAIN_CERT, 1, .init($0.pointer)) == 1 })
        else { throw FerryError(.invalidConfiguration, "Cannot use the certificate: \(OpenSSLError.take().reason)") }
    }
}
