internal import CCurl
import FerryCore
import FoundationEssentials

extension CurlHandle {
    func configure(_ tls: FerryTLSConfiguration, for host: String) throws {
        // For ftps too, whose data would else go in the clear if the server refused to protect it.
        try set(CURLOPT_USE_SSL, Int(CURLUSESSL_ALL.rawValue))
        try set(CURLOPT_SSLVERSION, tls.minimumVersion == .tls13 ? CURL_SSLVERSION_TLSv1_3 : CURL_SSLVERSION_TLSv1_2)
        try set(CURLOPT_SSL_VERIFYPEER, tls.verifiesServer ? 1 : 0)
        try set(CURLOPT_SSL_VERIFYHOST, tls.verifiesServer ? 2 : 0)
        if tls.verifiesServer { try trust(tls.roots) }
        if let pins = tls.pins(for: host) {
            guard !pins.isEmpty else { throw FerryError(.pinMismatch, "The list of pins for \(host) is empty") }
            try set(CURLOPT_PINNEDPUBLICKEY, text: pins.map(\.description).joined(separator: ";"))
        }
        if let certificate = tls.clientCertificate, tls.showsClientCertificate(to: host) { try show(certificate) }
    }

    private func trust(_ roots: FerryTLSConfiguration.Roots) throws {
        var (bundle, folders): (Data, [String]) = (Data(), [])
        for source in roots.sources {
            switch source {
            case .file(let url): bundle += try Data(setting: url).certificatesAsPEM
            case .data(let data): bundle += data.certificatesAsPEM
            case .directory(let url): folders.append(try url.filePath(or: .invalidConfiguration))
            case .system:
                let variables: [String: String] = ProcessInfo.processInfo.environment.filter { !$0.value.isEmpty }
                let file: String? = variables["SSL_CERT_FILE"]
                if let file { bundle += try Data(setting: URL(filePath: file)).certificatesAsPEM }
                // Not the system's bundle, which libcurl would parse anew for each data connection.
                if let folder = variables["SSL_CERT_DIR"] ?? (file == nil ? "/etc/ssl/certs" : nil) {
                    folders.append(folder)
                }
            }
        }
        try set(CURLOPT_CAINFO, text: nil)
        try set(CURLOPT_CAPATH, text: folders.isEmpty ? nil : folders.joined(separator: ":"))
        if !bundle.isEmpty { try set(CURLOPT_CAINFO_BLOB, bytes: bundle) }
    }

    private func show(_ identity: FerryClientCertificate) throws {
        let (certificate, key): (Data, Data?) = (try identity.certificate.read(), try identity.key?.read())
        try set(CURLOPT_SSLCERT_BLOB, bytes: certificate)
        try set(CURLOPT_SSLCERTTYPE, text: certificate.isPEM ? "PEM" : key == nil ? "P12" : "DER")
        if let key {
            try set(CURLOPT_SSLKEY_BLOB, bytes: key)
            try set(CURLOPT_SSLKEYTYPE, text: key.isPEM ? "PEM" : "DER")
        }
        // Without one, OpenSSL would ask on the terminal.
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

    fileprivate var certificatesAsPEM: Data {
        if let start = firstRange(of: Data("-----BEGIN".utf8)) { return self[start.lowerBound...] + [0x0A] }
        let text: String = base64EncodedString(options: [.lineLength64Characters, .endLineWithLineFeed])
        return Data("-----BEGIN CERTIFICATE-----\n\(text)\n-----END CERTIFICATE-----\n".utf8)
    }
}
