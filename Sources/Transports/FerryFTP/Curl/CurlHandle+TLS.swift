internal import CFerryCurl
internal import CFerryOpenSSL
import FerryCore
import FoundationEssentials

extension CurlHandle {
    /// The `MinProtocol` of OpenSSL's configuration, or 0. libcurl overwrites it with whatever minimum it is given.
    private static func systemMinimumVersion() throws(FerryError) -> Int {
        guard let context = SSL_CTX_new(TLS_client_method()) else {
            ERR_clear_error()
            throw FerryError(.tlsFailed, "Cannot set up TLS; check OpenSSL's configuration")
        }
        defer { SSL_CTX_free(context) }
        return SSL_CTX_ctrl(context, SSL_CTRL_GET_MIN_PROTO_VERSION, 0, nil)
    }

    /// The value for libcurl that asks for `version`, or for the system's minimum if that is higher.
    private static func minimum(_ version: FerryTLSConfiguration.Version) throws(FerryError) -> Int {
        let highest: Int = max(version.wireValue, try systemMinimumVersion())
        return highest > TLS1_2_VERSION ? ferry_curl_tls_minimum_1_3 : ferry_curl_tls_minimum_1_2
    }

    func configureProxyTLS() throws {
        try set(CURLOPT_PROXY_SSLVERSION, Self.minimum(.tls12))
        // The roots come from `TrustedRoots`.
        try set(CURLOPT_PROXY_CAINFO, text: nil)
        try set(CURLOPT_PROXY_CAPATH, text: nil)
    }

    func configure(_ tls: FerryTLSConfiguration, for host: String) throws {
        // Also set for ftps, whose data would otherwise be sent in plaintext if the server refused to protect it.
        try set(CURLOPT_USE_SSL, ferry_curl_use_ssl_all)
        let minimum: Int = try Self.minimum(tls.minimumVersion)
        guard tls.maximumVersion != .tls12 || minimum == ferry_curl_tls_minimum_1_2 else {
            throw FerryError(.invalidConfiguration, "The maximum TLS version is lower than the minimum")
        }
        // There is always a maximum, which `TrustedRoots` uses to tell the server's handshake from a proxy's.
        let maximum: Int = tls.maximumVersion == .tls12 ? ferry_curl_tls_maximum_1_2 : ferry_curl_tls_maximum_1_3
        try set(CURLOPT_SSLVERSION, minimum | maximum)
        try set(CURLOPT_SSL_VERIFYPEER, tls.verifiesServer ? 1 : 0)
        try set(CURLOPT_SSL_VERIFYHOST, tls.verifiesServer ? 2 : 0)
        // The roots come from `TrustedRoots`.
        try set(CURLOPT_CAINFO, text: nil)
        try set(CURLOPT_CAPATH, text: nil)
        if let pins = tls.pins(for: host) {
            guard !pins.isEmpty else { throw FerryError(.pinMismatch, "The list of pins for \(host) is empty") }
            try set(CURLOPT_PINNEDPUBLICKEY, text: pins.map(\.description).joined(separator: ";"))
        }
        if let certificate = tls.clientCertificate, tls.showsClientCertificate(to: host) { try show(certificate) }
    }

    private func show(_ identity: FerryClientCertificate) throws {
        let (certificate, key): (Data, Data?) = (try identity.certificate.read(), try identity.key?.read())
        try set(CURLOPT_SSLCERT_BLOB, bytes: certificate)
        try set(CURLOPT_SSLCERTTYPE, text: certificate.isPEM ? "PEM" : key == nil ? "P12" : "DER")
        if let key {
            try set(CURLOPT_SSLKEY_BLOB, bytes: key)
            try set(CURLOPT_SSLKEYTYPE, text: key.isPEM ? "PEM" : "DER")
        }
        // Without a passphrase, OpenSSL would prompt on the terminal.
        try set(CURLOPT_KEYPASSWD, text: identity.passphrase ?? "")
    }
}

extension FerryClientCertificate.Source {
    fileprivate func read() throws(FerryError) -> Data {
        switch self {
        case .file(let url): try Data(setting: url)
        case .data(let data): data
        }
    }
}

extension Data {
    /// Reads a file that a setting names.
    init(setting file: URL) throws(FerryError) {
        do {
            self = try OpenFile(reading: try file.filePath(or: .invalidConfiguration)).readToEnd(limit: 16 << 20)
        } catch {
            throw FerryError(.invalidConfiguration, error.message, cause: error.cause)
        }
    }

    fileprivate var isPEM: Bool { firstRange(of: Data("-----BEGIN".utf8)) != nil }

}
