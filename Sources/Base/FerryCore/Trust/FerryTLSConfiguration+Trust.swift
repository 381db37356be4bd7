extension FerryTLSConfiguration {
    /// A version of TLS.
    public struct Version: Hashable, Sendable {
        package let wireValue: Int

        /// TLS 1.2, the oldest that Ferry speaks.
        public static var tls12: Self { Self(wireValue: 0x0303) }

        /// TLS 1.3.
        public static var tls13: Self { Self(wireValue: 0x0304) }
    }

    /// Whether OpenSSL's own verdict on a chain is not the last word.
    package var judgesServers: Bool { trustHandler != nil || !pins.isEmpty }

    /// - Parameter isThirdParty: Whether a redirect has led to `host` from the origin that the caller asked for.
    package func showsClientCertificate(to host: String, isThirdParty: Bool = false) -> Bool {
        guard let hosts = clientCertificate?.hosts else { return false }
        return hosts.isEmpty ? !isThirdParty : hosts.contains { HostPattern($0).closeness(to: host) != nil }
    }

    /// Throws for a host that is written so that it could never match, and would be left unpinned unnoticed.
    package func validateHosts() throws(FerryError) {
        for text in Array(pins.keys) + (clientCertificate?.hosts ?? []) where !HostPattern(text).isValid {
            throw FerryError(
                .invalidConfiguration, "\(text.quoted) is not an ASCII host name, an address, *.name or *")
        }
    }

    /// Returns if the server is to be trusted. Pins come first, so that no handler can waive them.
    @concurrent
    package func judge(_ trust: FerryServerTrust) async throws {
        if verifiesServer, trustHandler == nil, let failure = trust.failure { throw failure }
        try checkPins(trust)
        switch try await trustHandler?(trust) ?? .performDefaultHandling {
        case .accept: return
        case .reject:
            throw trust.failure ?? FerryError(.certificateUntrusted, "The trust handler rejected \(trust.host)")
        default: if verifiesServer, let failure = trust.failure { throw failure }
        }
    }

    /// The pins of the narrowest entry that matches; nil if the host is not pinned.
    package func pins(for host: String) -> [FerryPublicKeyPin]? {
        let matches: [(closeness: Int, pins: [FerryPublicKeyPin])] = pins.compactMap { pattern, pins in
            HostPattern(pattern).closeness(to: host).map { ($0, pins) }
        }
        guard let best = matches.map(\.closeness).max() else { return nil }
        return matches.filter { $0.closeness == best }.flatMap(\.pins)
    }

    private func checkPins(_ trust: FerryServerTrust) throws(FerryError) {
        guard let pins = pins(for: trust.host) else { return }
        // Anyone can send an issuer's certificate. Only verification shows that it stands behind the server's.
        let isMet: Bool = pins.contains { pin in
            trust.chain.prefix(pin.matchesIssuers && trust.failure == nil ? .max : 1)
                .contains { $0.pin.sha256 == pin.sha256 }
        }
        guard !isMet else { return }
        let shown: String = trust.chain.first.map { ", \($0.pin)," } ?? ""
        throw FerryError(.pinMismatch, "The public key of \(trust.host)\(shown) matches none of its pins")
    }
}

/// A host, `*.name` for every host below that name, or `*` for all.
private struct HostPattern {
    private let text: String

    init(_ text: String) {
        self.text =
            FerryIPAddress(text)?.description ?? (text.hasSuffix(".") ? String(text.dropLast()) : text).lowercased()
    }

    var isValid: Bool {
        let name: Substring = text.trimmingPrefix("*.")
        return text == "*" || FerryIPAddress(text) != nil
            || (name.first ?? "." != "."
                && name.utf8.allSatisfy { $0.isLetter || $0.isDigit || "-_.".utf8.contains($0) })
    }

    /// Higher for a narrower pattern; nil if it does not match.
    func closeness(to host: String) -> Int? {
        let host: String = HostPattern(host).text
        if text == host { return .max }
        return text.hasPrefix("*") && host.hasSuffix(text.dropFirst()) ? text.utf8.count : nil
    }
}
