import FerryCore
import FoundationEssentials

/// A service that has been found, with all that is needed to reach it.
public struct FerryService: Hashable, Identifiable, Sendable {
    /// What names a service. Keep this, not an address, to reach it again. The case of ASCII letters does not matter.
    public struct ID: Hashable, Sendable, CustomStringConvertible {
        let fullName: DNSName

        /// Its type, without any subtype.
        public let type: FerryServiceType

        /// Names a service, in Unicode's form C. Throws `invalidService`, with the rule that is broken.
        public init(name: String, type: FerryServiceType, domain: String = "local") throws(FerryError) {
            let label: String = try name.label(as: "service name")
            guard let id = type.base.appending(try DNSName(domain: domain))?.prepending(label).flatMap(ID.init) else {
                throw .invalid("service name", name, "with its type and domain it must have at most 255 bytes")
            }
            self = id
        }

        init?(_ fullName: DNSName) {
            guard fullName.labels.count > 3, let type = FerryServiceType(startOf: fullName.parent) else { return nil }
            (self.fullName, self.type) = (fullName, type)
        }

        /// The name that people see, such as "Kitchen printer". It may hold dots, and anything else.
        public var name: String { String(decoding: fullName.firstLabel, as: UTF8.self) }

        /// Such as "local".
        public var domain: String { fullName.parent.parent.parent.description }

        /// The name, type and domain, joined by dots.
        public var description: String { fullName.description }
    }

    /// Its name, type and domain.
    public let id: ID

    /// Such as "printer.local".
    public let host: String

    /// Its port.
    public let port: UInt16

    /// At least one, the preferred first. A link-local IPv6 address has the scope of the interface that heard it.
    public let addresses: [FerryIPAddress]

    /// Its attributes.
    public let txt: FerryTXTRecord

    /// The name that people see.
    public var name: String { id.name }

    /// Its host and port as a URL, for a session with a ``FerryBonjourResolver``. Nil if the host cannot stand in one.
    public func url(scheme: String = "http") -> URL? {
        // Anybody on the link chooses the host, which must not bring a user, a port or a path with it.
        guard let url = URL(string: "\(scheme)://\(host):\(port)/"), url.port == Int(port), url.user() == nil,
            url.path() == "/", url.query() == nil, url.fragment() == nil
        else { return nil }
        return url
    }
}
