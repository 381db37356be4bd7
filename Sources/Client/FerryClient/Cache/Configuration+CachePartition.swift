import FerryCore
import FerryPlatform

extension FerrySession.Configuration {
    /// The settings that affect the server's or client's identity without appearing in a request. Sessions that differ
    /// in them share no entries, even in the same folder.
    var cachePartition: String {
        let roots: [String] = tls.roots.sources.map { source in
            switch source {
            case .system: "system"
            case .file(let url), .directory(let url): url.absoluteString
            case .data(let data): data.base64EncodedString()
            }
        }
        let identity: String =
            switch tls.clientCertificate?.certificate {
            case .file(let url): url.absoluteString
            case .data(let data): data.base64EncodedString()
            case nil: ""
            }
        let pins: [String] = tls.pins.flatMap { host, pins in pins.map { "\(host) \($0) \($0.matchesIssuers)" } }
        let judgement: String = "\(tls.verifiesServer) \(tls.trustHandler != nil)"
        // A browser's cache stores a user's response under the key that a strict one has for anonymous requests.
        let behavior: [String] = cacheBehavior == .strict ? [] : [cacheBehavior.description]
        var addresses: [String] = addressPolicy.isDefault ? [] : ["addresses: \(addressPolicy)"]
        addresses += hostOverrides.map { "override: \($0)" }
        if let addressFamily { addresses.append("family: \(addressFamily)") }
        return ([unixSocketPath ?? "", identity, judgement] + roots + pins.sorted() + behavior + addresses).joined(
            separator: "\0")
    }
}
