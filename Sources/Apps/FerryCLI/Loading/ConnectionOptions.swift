import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let maxTime = Flag(
        "max-time", "m", value: .text("SECONDS"), help: "Total timeout for each attempt at a URL")
    static let connectTimeout = Flag(
        "connect-timeout", value: .text("SECONDS"),
        help: "Timeout for connecting, including DNS and TLS (30; 0 for no limit)")
    static let idleTimeout = Flag(
        "idle-timeout", value: .text("SECONDS"), help: "Timeout while the server is silent (60; 0 for no limit)")
    static let caCertificate = Flag(
        "cacert", value: .file, help: "Trust these certificates, PEM or DER, in place of the system's")
    static let caPath = Flag(
        "capath", value: .directory, help: "Like --cacert, for a folder from 'openssl rehash'")
    static let insecure = Flag("insecure", "k", help: "Skip certificate verification (unsafe)")
    static let unixSocket = Flag("unix-socket", value: .file, help: "Connect through this Unix socket")
    static let http11 = Flag("http1.1", help: "Speak only HTTP/1.1")
    static let http2 = Flag("http2", help: "Speak HTTP/2 where TLS negotiates it, and never HTTP/3")
    static let http2PriorKnowledge = Flag("http2-prior-knowledge", help: "Speak only HTTP/2, even without TLS")
    static let http3 = Flag("http3", help: "Try HTTP/3 first, and fall back to TCP")
    static let http3Only = Flag("http3-only", help: "Speak only HTTP/3")
}

/// Timeouts, trust, and how to connect.
struct ConnectionOptions: LoadOptions {
    static let flags = FlagGroup(
        "Connection",
        [
            .maxTime, .connectTimeout, .idleTimeout, .caCertificate, .caPath, .insecure, .unixSocket, .http11, .http2,
            .http2PriorKnowledge, .http3, .http3Only,
        ])

    private let arguments: Arguments

    init(_ arguments: Arguments) { self.arguments = arguments }

    func configure(_ configuration: inout FerrySession.Configuration) throws {
        try limit(&configuration.timeouts.total, by: .maxTime)
        try limit(&configuration.timeouts.connect, by: .connectTimeout)
        try limit(&configuration.timeouts.idle, by: .idleTimeout)

        let bundle: String? = getenv("CURL_CA_BUNDLE").map { String(cString: $0) }
        let fallback: String? = arguments[.caPath] || arguments[.insecure] || bundle == "" ? nil : bundle
        let file: FerryTLSConfiguration.Roots? = (arguments.value(.caCertificate) ?? fallback).map {
            .file(URL(typedPath: $0))
        }
        let folder: FerryTLSConfiguration.Roots? = arguments.value(.caPath).map { .directory(URL(typedPath: $0)) }
        if let roots = file ?? folder { configuration.tls.roots = roots }
        if let file, let folder { configuration.tls.roots = file + folder }
        configuration.tls.verifiesServer = !arguments[.insecure]
        configuration.unixSocketPath = arguments.value(.unixSocket)

        try chooseVersions(&configuration)
    }

    private func chooseVersions(_ configuration: inout FerrySession.Configuration) throws {
        guard let choice = arguments.uses(of: .http11, .http2, .http2PriorKnowledge, .http3, .http3Only).last else {
            return
        }
        if !choice.isNegated, choice.flag == .http3 || choice.flag == .http3Only,
            !configuration.httpVersions.contains(.http3)
        {
            throw Failure.usage("This ferry was built without HTTP/3, which needs ngtcp2, nghttp3 and OpenSSL 3.5")
        }
        switch (choice.flag, choice.isNegated) {
        case (.http11, false), (.http2, true): configuration.httpVersions = [.http11]
        case (.http2, false), (.http3, true): configuration.httpVersions = [.http11, .http2]
        case (.http2PriorKnowledge, false): configuration.httpVersions = [.http2]
        case (.http3, false): configuration.assumesHTTP3Capable = true
        case (.http3Only, false): configuration.httpVersions = [.http3]
        default: break
        }
    }

    private func limit(_ timeout: inout Duration?, by flag: Flag) throws {
        if let seconds = try arguments.seconds(flag) { timeout = seconds == .zero ? nil : seconds }
    }
}
