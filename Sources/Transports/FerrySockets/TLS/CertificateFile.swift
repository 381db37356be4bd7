internal import CFerryOpenSSL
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

    /// It blocks. `failure` starts the message of an error, whose code blames the settings unless the system ran short.
    static func read(_ path: String, failure: String) throws(FerryError) -> Data {
        do {
            return try OpenFile(reading: path).readToEnd(limit: sizeLimit)
        } catch {
            let code: FerryError.Code = error.code == .cannotReadFile ? .invalidConfiguration : error.code
            throw FerryError(code, "\(failure). \(error.message)", cause: error.cause)
        }
    }

    /// At least one certificate. `name` starts the message of an error.
    static func certificates(in data: Data, named name: String) throws(FerryError) -> [CertificateHandle] {
        guard data.count <= sizeLimit else { throw FerryError(.invalidConfiguration, "\(name) exceeds 64 MiB") }
        var certificates: [CertificateHandle] = []
        var isWhole: Bool = withSource(data) { source in
            while let certificate = d2i_X509_bio(source, nil) {
                certificates.append(CertificateHandle(owning: certificate))
                if BIO_ctrl_pending(source) <= 2 { return true }  // An editor may have added a line's end.
            }
            return false
        }
        if certificates.isEmpty {
            ERR_clear_error()
            withSource(tidiedPEM(data)) { source in
                while let certificate = PEM_read_bio_X509_AUX(source, nil, { _, _, _, _ in -1 }, nil) {
                    certificates.append(CertificateHandle(owning: certificate))
                }
            }
            isWhole = ferry_error_reason(ERR_peek_last_error(), ERR_LIB_PEM) == PEM_R_NO_START_LINE
        }
        let error: OpenSSLError = .take()
        guard isWhole else {
            let message: String = "\(name) is damaged at certificate \(certificates.count + 1): \(error.reason)"
            throw FerryError(.invalidConfiguration, message)
        }
        guard !certificates.isEmpty else {
            throw FerryError(.invalidConfiguration, "\(name) holds no certificate in PEM or DER form")
        }
        return certificates
    }

    /// Puts each marker and each run of Base64 on a line of its own, however they were joined, indented or escaped.
    static func tidiedPEM(_ data: Data) -> Data {
        // PEM is ASCII, so dropping all else undoes UTF-16 and byte order marks. 0xA0 ends a no-break space.
        let ascii: [UInt8] = data.compactMap { $0 == 0xA0 ? 0x20 : $0 != 0 && $0 < 0x80 ? $0 : nil }
        var text: String = ""
        for bytes in ascii.split(whereSeparator: { $0 == 0x0A || $0 == 0x0D }) {
            // A certificate that was commented out stays untrusted.
            guard bytes.first(where: { !$0.isSpaceOrTab }) != UInt8(ascii: "#") else { continue }
            let line = String(decoding: bytes, as: UTF8.self)
            // The old form of an encrypted key has two header lines, and an empty one after them.
            if case let field = line.drop(while: \.isWhitespace),
                field.hasPrefix("Proc-Type:") || field.hasPrefix("DEK-Info:")
            {
                text += field + (field.hasPrefix("DEK-Info:") ? "\n\n" : "\n")
                continue
            }
            guard bytes.contains(where: { $0 <= 0x20 || $0 == UInt8(ascii: "-") || $0 == UInt8(ascii: "\\") }) else {
                text += line + "\n"
                continue
            }
            for part in line.replacing("\\r", with: " ").replacing("\\n", with: " ").split(separator: "-----") {
                let words: [Substring] = part.split(whereSeparator: \.isWhitespace)
                let isMarker: Bool = line.contains("-----") && (part.hasPrefix("BEGIN") || part.hasPrefix("END"))
                text += isMarker ? "-----\(words.joined(separator: " "))-----\n" : words.map { $0 + "\n" }.joined()
            }
        }
        return Data(text.utf8)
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
