internal import COpenSSL
import FerryCore
import FoundationEssentials

/// An `X509`. Unchecked: it is never changed.
final class CertificateHandle: @unchecked Sendable {
    let pointer: OpaquePointer

    init(owning pointer: OpaquePointer) { self.pointer = pointer }

    deinit { X509_free(pointer) }
}

/// Reads certificates as people really keep them: DER, or PEM that an editor has had its way with.
enum CertificateFile {
    static let sizeLimit: Int = 64 << 20

    /// At least one certificate. `name` starts the message of an error.
    static func certificates(in data: Data, named name: String) throws(FerryError) -> [CertificateHandle] {
        guard data.count <= sizeLimit else { throw FerryError(.invalidConfiguration, "\(name) exceeds 64 MiB") }
        if let certificate = withSource(data, { d2i_X509_bio($0, nil) }) {
            return [CertificateHandle(owning: certificate)]
        }
        ERR_clear_error()
        let text: Data = tidiedPEM(data)
        let certificates: [CertificateHandle] = withSource(text) { source in
            Array(
                AnyIterator {
                    PEM_read_bio_X509_AUX(source, nil, { _, _, _, _ in -1 }, nil).map(CertificateHandle.init)
                })
        }
        let ranOut: Bool = ferry_error_reason(ERR_peek_last_error()) == PEM_R_NO_START_LINE
        let error: OpenSSLError = .take()
        guard ranOut || text.isEmpty else {
            let message: String = "\(name) is damaged at certificate \(certificates.count + 1): \(error.reason)"
            throw FerryError(.invalidConfiguration, message)
        }
        guard !certificates.isEmpty else {
            throw FerryError(.invalidConfiguration, "\(name) holds no certificate in PEM or DER form")
        }
        return certificates
    }

    /// PEM is ASCII, so dropping all else undoes UTF-16, byte order marks and no-break spaces alike.
    static func tidiedPEM(_ data: Data) -> Data {
        let ascii: String = String(decoding: data.filter { $0 != 0 && $0 < 0x80 }, as: UTF8.self)
        // Files joined without a final newline put two markers on one line.
        let lines: [Substring] = ascii.replacing("----------", with: "-----\n-----").split(whereSeparator: \.isNewline)
        let trimmed: [Substring] = lines.map { $0.drop(while: \.isWhitespace) }.filter { !$0.isEmpty }
        return Data(trimmed.map { $0 + "\n" }.joined().utf8)
    }

    /// Lends `data` to OpenSSL as a `BIO`.
    static func withSource<Value>(_ data: Data, _ body: (OpaquePointer?) -> Value) -> Value {
        // One spare byte gives empty data an address.
        (data + [0]).withUnsafeBytes { bytes in
            let source: OpaquePointer? = BIO_new_mem_buf(bytes.baseAddress, Int32(clamping: data.count))
            defer { BIO_free(source) }
            return body(source)
        }
    }
}
