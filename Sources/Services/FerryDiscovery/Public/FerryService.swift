import FerryCore
import FoundationEssentials

/// A service that has been found, with all that is needed to reach it.
public struct FerryService: Hashable, Identifiable, Sendable {
    /// A service's identity. Store this, not an address, to reach the service again. It is ASCII case-insensitive.
    public struct ID: Hashable, Sendable, CustomStringConvertible {
        let fullName: DNSName

        /// Its type, without any subtype.
        public let type: FerryServiceType

        /// The display name, such as "Kitchen printer". It may contain any character, including dots.
        public var name: String { String(decoding: nameBytes, as: UTF8.self) }

        /// Such as "local".
        public var domain: String { domainName.description }

        private let nameBytes: [UInt8]
        private let domainName: DNSName

        /// Makes an ID, normalising the name to NFC. Throws `invalidService` if the name or domain is empty or too
        /// long.
        public init(name: String, type: FerryServiceType, domain: String = "local") throws(FerryError) {
            let label: String = try name.label(as: "service name")
            guard let id = type.base.appending(try DNSName(domain: domain))?.prepending(label).flatMap(ID.init) else {
                throw .invalid("service name", name, "with its type and domain it must have at most 255 bytes")
            }
            self = id
        }

        init?(_ fullName: DNSName) {
            guard let (before, type, domain) = FerryServiceType.split(fullName), !before.isEmpty, !domain.wire.isEmpty
            else { return nil }
            self.fullName = fullName
            self.type = type
            domainName = domain
            // A name should be one label, but some responders split it at its dots or put a subtype after it.
            let hasSubtype: Bool = before.count > 2 && before.last == Array("_sub".utf8)
            nameBytes = Array(before.dropLast(hasSubtype ? 2 : 0).joined(separator: [UInt8(ascii: ".")]))
        }

        /// The same service as it is named by a responder that splits names at their dots, if that differs.
        var splitAtDots: ID? { DNSName(description).flatMap { $0 == fullName ? nil : ID($0) } }

        /// Compares the names, types and domains.
        public static func == (left: ID, right: ID) -> Bool { left.fullName == right.fullName }

        /// Hashes the name, type and domain.
        public func hash(into hasher: inout Hasher) { hasher.combine(fullName) }

        /// The name, type and domain, joined by dots.
        public var description: String { fullName.description }
    }

    /// Its name, type and domain.
    public let id: ID

    /// Such as "printer.local". Some devices leave out the ".local".
    public let host: String

    /// Its port.
    public let port: UInt16

    /// One or more addresses, in order of preference. A link-local IPv6 address is scoped to the interface that it was
    /// seen on.
    public let addresses: [FerryIPAddress]

    /// Its attributes.
    public let txt: FerryTXTRecord

    /// False if the addresses came from the link for a host outside `local`, which no resolver would find.
    var isHostResolvable: Bool = true

    /// The name that people see.
    public var name: String { id.name }

    /// The host and port as a URL, for a session with a ``FerryBonjourResolver``. Nil if the host is not valid in a
    /// URL.
    ///
    /// If the device's host name cannot be resolved, the URL contains one of its addresses instead.
    public func url(scheme: String = "http") -> URL? {
        var host: String = host
        if !isHostResolvable {
            // A URL has no place for the scope of an address.
            guard let address = addresses.first(where: { $0.scope == 0 }) else { return nil }
            host = address.isIPv6 ? "[\(address)]" : address.description
        }
        // Any device on the link can choose the host name, so it must not inject a user, port or path.
        guard let url = URL(string: "\(scheme)://\(host):\(port)/"), url.port == Int(port), url.user() == nil,
            url.path() == "/", url.query() == nil, url.fragment() == nil
        else { return nil }
        return url
    }
}
