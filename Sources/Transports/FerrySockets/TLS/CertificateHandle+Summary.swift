internal import CFerryOpenSSL
import FerryCore
import FerryCrypto
import FoundationEssentials

extension CertificateHandle {
    /// The certificates in a `STACK_OF(X509)`, which keeps its own hold on them.
    static func all(in stack: OpaquePointer?) -> [CertificateHandle] {
        (0..<max(0, OPENSSL_sk_num(stack))).compactMap { index in
            guard let pointer = OpaquePointer(OPENSSL_sk_value(stack, index)), X509_up_ref(pointer) == 1 else {
                return nil
            }
            return CertificateHandle(owning: pointer)
        }
    }

    func summary() throws(FerryError) -> FerryServerTrust.Certificate {
        func text(of name: OpaquePointer?) -> String {
            String(decoding: CertificateFile.written { ferry_print_name($0, name) }, as: UTF8.self).printable
        }
        return FerryServerTrust.Certificate(
            der: CertificateFile.written { i2d_X509_bio($0, pointer) },
            subject: text(of: X509_get_subject_name(pointer)),
            issuer: text(of: X509_get_issuer_name(pointer)), pin: try FerryPublicKeyPin(X509_get_X509_PUBKEY(pointer)))
    }
}

extension CertificateFile {
    /// What `write` puts into a `BIO`.
    static func written(by write: (OpaquePointer?) -> Int32) -> Data {
        let sink: OpaquePointer? = BIO_new(BIO_s_mem())
        defer { BIO_free(sink) }
        _ = write(sink)
        var bytes = Data(count: BIO_ctrl_pending(sink))
        _ = bytes.withUnsafeMutableBytes { BIO_read(sink, $0.baseAddress, Int32(clamping: $0.count)) }
        return bytes
    }
}

extension FerryPublicKeyPin {
    /// The pin of a public key or of a certificate's, as PEM or DER. `name` starts the message of an error.
    package init(of data: Data, named name: String) throws(FerryError) {
        keepOpenSSLPastExit()
        defer { ERR_clear_error() }
        let key: OpaquePointer? =
            CertificateFile.withSource(data) { d2i_X509_PUBKEY_bio($0, nil) }
            ?? CertificateFile.withSource(CertificateFile.tidiedPEM(data)) {
                PEM_read_bio_X509_PUBKEY($0, nil, { _, _, _, _ in -1 }, nil)
            }
        defer { X509_PUBKEY_free(key) }
        if key != nil {
            try self.init(key)
        } else if let certificate = try? CertificateFile.certificates(in: data, named: name).first {
            self = try certificate.summary().pin
        } else {
            throw FerryError(.invalidConfiguration, "\(name) holds no public key or certificate in PEM or DER form")
        }
    }

    fileprivate init(_ key: OpaquePointer?) throws(FerryError) {
        let der: [UInt8] = Array(CertificateFile.written { i2d_X509_PUBKEY_bio($0, key) })
        var hash: [UInt8] = Array(repeating: 0, count: Int(SHA256_DIGEST_LENGTH))
        guard !der.isEmpty, EVP_Digest(der, der.count, &hash, nil, EVP_sha256(), nil) == 1 else {
            throw OpenSSLError.take().asFerryError
        }
        self.init(sha256: Data(hash))
    }
}
