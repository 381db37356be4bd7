internal import CFerryOpenSSL
import FerryCore
import FoundationEssentials
import Synchronization

/// OpenSSL's default bundle of roots, indexed by subject.
///
/// Decoding the public keys of a whole bundle is slow, and a process needs only a few. So a certificate is parsed and
/// added to a store just before OpenSSL searches the store for its subject, which gives the same verdicts as loading
/// all of them at the start.
///
/// Unchecked: the entries do not change after `init`, and OpenSSL only reads the names.
final class RootBundle: @unchecked Sendable {
    private static let labels: Set<String> = [PEM_STRING_X509, PEM_STRING_X509_OLD, PEM_STRING_X509_TRUSTED]
    /// The slot in an `X509_STORE` that points to its bundle.
    private static let slot: Int32 = CRYPTO_get_ex_new_index(CRYPTO_EX_INDEX_X509_STORE, 0, nil, nil, nil, nil)

    private var entries: [(subject: OpaquePointer, der: [UInt8])] = []
    /// The certificates that have been parsed, by their index in `entries`.
    private let parsed = Mutex<[Int: CertificateHandle]>([:])

    /// Skips whatever in `pem` is not a certificate.
    init(pem: Data) {
        defer { ERR_clear_error() }
        CertificateFile.withSource(pem) { source in
            var unread: Int = .max
            while BIO_ctrl_pending(source) < unread {
                unread = BIO_ctrl_pending(source)
                guard let der = Self.readCertificate(from: source), let subject = Self.subject(of: der) else {
                    continue
                }
                entries.append((subject, der))
            }
        }
    }

    deinit { for entry in entries { X509_NAME_free(entry.subject) } }

    /// Makes `store` trust these roots. The store does not retain the bundle, which must outlive it.
    func attach(to store: OpaquePointer) throws(FerryError) {
        guard X509_STORE_set_ex_data(store, Self.slot, Unmanaged.passUnretained(self).toOpaque()) == 1 else {
            throw OpenSSLError.take().asFerryError
        }
        X509_STORE_set_get_issuer(store) { issuer, context, certificate in
            RootBundle.addRoots(named: X509_get_issuer_name(certificate), toStoreOf: context)
            return X509_STORE_CTX_get1_issuer(issuer, context, certificate)
        }
        X509_STORE_set_lookup_certs(store) { context, subject in
            RootBundle.addRoots(named: subject, toStoreOf: context)
            return X509_STORE_CTX_get1_certs(context, subject)
        }
    }

    private static func addRoots(named subject: OpaquePointer?, toStoreOf context: OpaquePointer?) {
        let store: OpaquePointer? = X509_STORE_CTX_get0_store(context)
        guard let address = X509_STORE_get_ex_data(store, slot) else { return }
        Unmanaged<RootBundle>.fromOpaque(address).takeUnretainedValue().addRoots(named: subject, to: store)
    }

    private func addRoots(named subject: OpaquePointer?, to store: OpaquePointer?) {
        // A damaged certificate must not leave an error for the handshake to report.
        ERR_set_mark()
        defer { ERR_pop_to_mark() }
        for index in entries.indices where X509_NAME_cmp(entries[index].subject, subject) == 0 {
            let certificate: CertificateHandle? = parsed.withLock { parsed in
                if parsed[index] == nil { parsed[index] = Self.parse(entries[index].der) }
                return parsed[index]
            }
            if let certificate { X509_STORE_add_cert(store, certificate.pointer) }
        }
    }

    private static func parse(_ der: [UInt8]) -> CertificateHandle? {
        der.withUnsafeBufferPointer { der in
            var cursor: UnsafePointer<UInt8>? = der.baseAddress
            return d2i_X509_AUX(nil, &cursor, der.count).map(CertificateHandle.init(owning:))
        }
    }

    /// Reads one PEM block, and returns its bytes if it is a certificate.
    private static func readCertificate(from source: OpaquePointer?) -> [UInt8]? {
        var label: UnsafeMutablePointer<CChar>?
        var header: UnsafeMutablePointer<CChar>?
        var bytes: UnsafeMutablePointer<UInt8>?
        var count: Int = 0
        guard PEM_read_bio(source, &label, &header, &bytes, &count) == 1 else { return nil }
        defer {
            CRYPTO_free(label, nil, 0)
            CRYPTO_free(header, nil, 0)
            CRYPTO_free(bytes, nil, 0)
        }
        guard let label, labels.contains(String(cString: label)) else { return nil }
        return Array(UnsafeBufferPointer(start: bytes, count: count))
    }

    /// Parses only the subject of a certificate (RFC 5280 4.1). The caller frees it.
    private static func subject(of der: [UInt8]) -> OpaquePointer? {
        der.withUnsafeBufferPointer { der in
            guard let start = der.baseAddress else { return nil }
            var cursor: UnsafePointer<UInt8>? = start
            var remaining: Int { cursor.map { start + der.count - $0 } ?? 0 }
            var length: Int = 0
            var tag: Int32 = 0
            var tagClass: Int32 = 0
            func readHeader() -> Bool {
                let limit: Int = remaining
                let errorBit: Int32 = 0x80
                return ASN1_get_object(&cursor, &length, &tag, &tagClass, limit) & errorBit == 0
            }
            // Enter the certificate and its signed part.
            guard readHeader(), readHeader() else { return nil }
            // Skip the optional version, then the serial number, the algorithm, the issuer and the validity.
            var skipped: Int = 0
            while skipped < 4 {
                guard readHeader() else { return nil }
                cursor = cursor?.advanced(by: length)
                if tagClass == V_ASN1_UNIVERSAL { skipped += 1 }
            }
            let limit: Int = remaining
            return d2i_X509_NAME(nil, &cursor, limit)
        }
    }
}
