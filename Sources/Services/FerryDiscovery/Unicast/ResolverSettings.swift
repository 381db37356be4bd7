import FerryCore
import FoundationEssentials

/// The name servers and search domains of resolv.conf(5).
struct ResolverSettings: Sendable {
    var servers: [FerryIPAddress] = []
    var searchDomains: [DNSName] = []

    init(text: String = "") {
        for line in text.trimmingPrefix("\u{FEFF}").split(whereSeparator: \.isNewline) {
            let words: [String] = line.prefix { $0 != "#" && $0 != ";" }.split(whereSeparator: \.isWhitespace)
                .map(String.init)
            switch words.first {
            case "nameserver" where servers.count < 3:
                servers += words.dropFirst().prefix(1).compactMap(FerryIPAddress.init)
            case "search", "domain": searchDomains = words.dropFirst().prefix(8).compactMap(DNSName.init)
            default: break
            }
        }
    }

    /// Empty if the file cannot be read.
    static func system() async throws -> ResolverSettings {
        try await BlockingPool.disk.runAbandonably {
            let data: Data? = try? OpenFile(reading: "/etc/resolv.conf").readToEnd(limit: 1 << 20)
            return ResolverSettings(text: String(decoding: data ?? Data(), as: UTF8.self))
        }
    }
}
