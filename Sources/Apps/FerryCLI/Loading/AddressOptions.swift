import Ferry
import FoundationEssentials

extension Flag {
    static let ipv4 = Flag("ipv4", "4", help: "Connect only to IPv4 addresses")
    static let ipv6 = Flag("ipv6", "6", help: "Connect only to IPv6 addresses")
    static let resolve = Flag(
        "resolve", value: .text("HOST:PORT:ADDRESS"), help: "Resolve a host, or *, to these comma-separated addresses")
    static let connectTo = Flag(
        "connect-to", value: .text("HOST:PORT:HOST2:PORT2"),
        help: "Connect to the second host and port instead of the first. An empty part means any, or unchanged")
    static let localAddress = Flag("interface", value: .text("ADDRESS"), help: "Connect from this IP address")
}

/// Which addresses are connected to, and from.
struct AddressOptions: LoadOptions {
    static let flags = FlagGroup("Addresses", [.ipv4, .ipv6, .resolve, .connectTo, .localAddress])

    private let family: FerryAddressFamily?
    private let localAddress: FerryIPAddress?
    private var overrides: [FerryHostOverride] = []

    init(_ arguments: Arguments) throws {
        family = arguments.uses(of: .ipv4, .ipv6).last { arguments[$0.flag] }.map { $0.flag == .ipv4 ? .ipv4 : .ipv6 }
        localAddress = try arguments.value(.localAddress, expecting: "an IP address of this machine") {
            FerryIPAddress($0)
        }
        for use in arguments.uses(of: .resolve, .connectTo) {
            do {
                try use.flag == .resolve ? addResolve(use.text) : addConnect(use.text)
            } catch {
                throw Failure.usage(
                    "\(use.flag.spelling) takes \(use.flag.value?.placeholder ?? ""), not \(use.text.quoted)")
            }
        }
    }

    func configure(_ configuration: inout FerrySession.Configuration) {
        configuration.addressFamily = family
        configuration.localAddress = localAddress
        configuration.hostOverrides = overrides
    }

    /// A leading `-` removes an earlier entry. A leading `+`, which in curl lets the entry expire, is ignored.
    private mutating func addResolve(_ text: String) throws {
        var rest: Substring = text.dropFirst(text.hasPrefix("+") || text.hasPrefix("-") ? 1 : 0)
        let name: Substring = Self.takeField(from: &rest)
        let host: String? = name == "*" ? nil : try Self.host(name)
        let port: Int = try Self.port(Self.takeField(from: &rest))
        guard !text.hasPrefix("-") else {
            return overrides.removeAll { entry in
                if case .resolve = entry.action { entry.host == host && entry.port == port } else { false }
            }
        }
        let addresses: [FerryIPAddress] = try rest.split(separator: ",").map { word in
            guard let address = FerryIPAddress(String(word.filter { $0 != "[" && $0 != "]" })) else {
                throw Malformed()
            }
            return address
        }
        overrides.append(try .resolve(host, port: port, to: addresses))
    }

    private mutating func addConnect(_ text: String) throws {
        guard text.count(where: { $0 == ":" }) >= 2 else { throw Malformed() }
        var rest: Substring = text[...]
        let fields: [Substring?] = (0..<4).map { _ in Self.takeField(from: &rest) }.map { $0.isEmpty ? nil : $0 }
        guard rest.isEmpty else { throw Malformed() }
        overrides.append(
            try .connect(
                fields[0].map(Self.host), port: fields[1].map(Self.port), toHost: fields[2].map(Self.host),
                port: fields[3].map(Self.port)))
    }

    /// Removes and returns the text before the next colon outside brackets, and drops the colon.
    private static func takeField(from rest: inout Substring) -> Substring {
        let start: String.Index = rest.first == "[" ? rest.firstIndex(of: "]") ?? rest.endIndex : rest.startIndex
        let end: String.Index = rest[start...].firstIndex(of: ":") ?? rest.endIndex
        defer { rest = rest[end...].dropFirst() }
        return rest[..<end]
    }

    /// The host as it is in a request, where an international name is in punycode.
    private static func host(_ text: Substring) throws -> String {
        guard !text.isEmpty, !text.contains(where: "/?#@".contains) else { throw Malformed() }
        return try RequestTarget(url: URL(typed: "http://\(text)/")).origin.host
    }

    private static func port(_ text: Substring) throws -> Int {
        guard let port = Int(text) else { throw Malformed() }
        return port
    }

    private struct Malformed: Error {}
}
