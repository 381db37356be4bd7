import FerryCore

/// A kind of service, such as `_http._tcp`, or a subtype of one. The case of ASCII letters does not matter.
public struct FerryServiceType: Hashable, Sendable, CustomStringConvertible {
    /// The two labels of the type itself.
    let base: DNSName
    /// With the subtype's labels, if there is one.
    let browsingName: DNSName

    /// Reads `_http._tcp`, or a subtype as `_printer._sub._http._tcp` or `_http._tcp,_printer`. It may end in `.local`.
    ///
    /// Throws `invalidService`, with the rule of RFC 6763 section 7 that is broken.
    public init(_ text: String) throws(FerryError) {
        let parts: [Substring] = text.split(separator: ",", maxSplits: 1, omittingEmptySubsequences: false)
        var labels: [String] = parts[0].split(separator: ".", omittingEmptySubsequences: false).map(String.init)
        if labels.last == "" { labels.removeLast() }
        if labels.last?.lowercased() == "local" { labels.removeLast() }
        var subtype: String? = parts.count == 2 ? String(parts[1]) : nil
        if subtype == nil, labels.count == 4, labels[1].lowercased() == "_sub" {
            subtype = labels[0]
            labels.removeFirst(2)
        }
        let rule: String? = labels.count == 2 ? Self.brokenRule(labels[0], labels[1]) : nil
        guard rule == nil, labels.count == 2, let base = DNSName(labels: labels.map { Array($0.utf8) }) else {
            throw .invalid("service type", text, rule ?? "it must have the form _name._tcp or _name._udp")
        }
        self.base = base
        subtype = try subtype?.label(as: "subtype")
        browsingName = subtype.flatMap { base.prepending($0, "_sub") } ?? base
    }

    /// The type that a name from the network starts with. Its first label is free, as devices break the rules.
    init?(startOf name: DNSName) {
        let labels: [[UInt8]] = Array(name.labels.prefix(2))
        guard labels.count == 2, labels[0].first == UInt8(ascii: "_"),
            Self.isProtocol(String(decoding: labels[1], as: UTF8.self)), let base = DNSName(labels: labels)
        else { return nil }
        (self.base, browsingName) = (base, base)
    }

    /// Such as `_http._tcp` or `_printer._sub._http._tcp`.
    public var description: String { browsingName.description }

    var isTCP: Bool { base.parent == DNSName("_tcp") }

    private static func isProtocol(_ label: String) -> Bool { ["_tcp", "_udp"].contains(label.lowercased()) }

    private static func brokenRule(_ label: String, _ transport: String) -> String? {
        let name: [UInt8] = Array(label.utf8.dropFirst())
        let hyphen: UInt8 = UInt8(ascii: "-")
        guard label.utf8.first == UInt8(ascii: "_") else { return "it must start with an underscore" }
        guard isProtocol(transport) else { return "it must end in ._tcp or ._udp" }
        guard (1...15).contains(name.count) else { return "its name must have 1 to 15 characters" }
        guard name.allSatisfy({ $0.isLetter || $0.isDigit || $0 == hyphen }) else {
            return "its name must have only ASCII letters, digits and hyphens"
        }
        guard name.contains(where: \.isLetter) else { return "its name must have a letter" }
        let hasStrayHyphen: Bool = name.split(separator: hyphen, omittingEmptySubsequences: false).contains([])
        return hasStrayHyphen ? "a hyphen must not start or end its name, or follow another" : nil
    }
}
