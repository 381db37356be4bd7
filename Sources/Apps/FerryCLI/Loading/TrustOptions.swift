import Ferry
import FerrySockets
import FoundationEssentials

extension Flag {
    static let certificate = Flag(
        "cert", "E", value: .file,
        help: "Use this client certificate (mTLS): PEM, DER or PKCS #12. FILE:PASSPHRASE also works")
    static let privateKey = Flag("key", value: .file, help: "The private key, if --cert does not hold it")
    static let passphrase = Flag("pass", value: .text("PHRASE"), help: "The passphrase of the key")
    static let pinnedKey = Flag(
        "pinnedpubkey", value: .text("PINS"), help: "Accept only these keys: 'sha256//BASE64;…', or a PEM or DER file")
    static let tls12 = Flag("tlsv1.2", help: "Accept TLS 1.2 or later (the default)")
    static let tls13 = Flag("tlsv1.3", help: "Accept TLS 1.3 or later")
    static let tlsMax = Flag(
        "tls-max", value: .choice(["1.2", "1.3", "default"]), help: "The highest TLS version to offer")
}

/// Client certificates, pins and the version of TLS.
struct TrustOptions: LoadOptions {
    static let flags = FlagGroup(
        "TLS", [.certificate, .privateKey, .passphrase, .pinnedKey, .tls12, .tls13, .tlsMax])

    private let minimumVersion: FerryTLSConfiguration.Version
    private let maximumVersion: FerryTLSConfiguration.Version?
    private var certificate: FerryClientCertificate?
    private var pins: [FerryPublicKeyPin]?

    init(_ arguments: Arguments) async throws {
        let choice: Arguments.Use? = arguments.uses(of: .tls12, .tls13).last
        minimumVersion = choice?.flag == .tls13 && choice?.isNegated == false ? .tls13 : .tls12
        maximumVersion = arguments.value(.tlsMax) == "1.2" ? .tls12 : nil
        if let text = arguments.value(.certificate) {
            let (path, passphrase): (String, String?) = Self.split(text)
            certificate = .file(
                URL(typedPath: path), key: arguments.value(.privateKey).map { URL(typedPath: $0) },
                passphrase: arguments.value(.passphrase) ?? passphrase)
            if arguments[.locationTrusted] { certificate?.hosts = ["*"] }
        } else if arguments[.privateKey], !arguments.namesSFTP {
            throw Failure.usage("--key has no certificate to go with", advice: "Pass the certificate with --cert")
        }
        if let text = arguments.value(.pinnedKey) { pins = try await Self.pins(in: text) }
    }

    func configure(_ configuration: inout FerrySession.Configuration) {
        configuration.tls.minimumVersion = minimumVersion
        configuration.tls.maximumVersion = maximumVersion
        configuration.tls.clientCertificate = certificate
        configuration.tls.pins["*"] = pins?.map { pin in
            var own: FerryPublicKeyPin = pin
            own.matchesIssuers = false
            return own
        }
    }

    /// Splits at the first colon that is not escaped with a backslash.
    private static func split(_ text: String) -> (path: String, passphrase: String?) {
        var (path, rest): (String, Substring.UnicodeScalarView) = ("", text[...].unicodeScalars)
        while let scalar = rest.popFirst() {
            if scalar == ":" { return (path, String(rest)) }
            let escapes: Bool = scalar == "\\" && (rest.first == ":" || rest.first == "\\")
            path.unicodeScalars.append(escapes ? rest.removeFirst() : scalar)
        }
        return (path, nil)
    }

    private static func pins(in text: String) async throws -> [FerryPublicKeyPin] {
        guard text.hasPrefix("sha256/") else {
            let data: Data = try await BlockingPool.disk.runAbandonably {
                try OpenFile(reading: text).readToEnd(limit: 1 << 20)
            }
            return [try FerryPublicKeyPin(of: data, named: "The file \(text.quoted)")]
        }
        do {
            return try text.split { $0 == ";" || $0.isWhitespace }.map { try FerryPublicKeyPin(String($0)) }
        } catch {
            throw Failure.usage("\(error)", advice: "Check --pinnedpubkey")
        }
    }
}
