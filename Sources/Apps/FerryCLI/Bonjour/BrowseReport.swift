import Ferry
import FerryDiscovery
import FoundationEssentials

/// A change as `ferry browse` prints it. The names of the stored properties are the keys of its JSON.
struct BrowseReport: Encodable {
    enum Event: String, Encodable {
        case added, updated, removed

        init<Value>(_ change: FerryDiscoveryChange<Value>) {
            switch change {
            case .added: self = .added
            case .updated: self = .updated
            case .removed: self = .removed
            }
        }
    }

    let event: Event
    let type: String
    var name: String?
    var domain: String?
    var host: String?
    var port: UInt16?
    var addresses: [String]?
    var txt: [String: String?]?

    init(_ change: FerryDiscoveryChange<FerryServiceType>) {
        event = Event(change)
        type = change.value.description
    }

    init(_ change: FerryDiscoveryChange<FerryService>) {
        let service: FerryService = change.value
        event = Event(change)
        type = service.id.type.description
        name = service.id.name
        domain = service.id.domain
        host = service.host
        port = service.port
        addresses = service.addresses.map(\.description)
        let pairs: [(String, String?)] = service.txt.attributes.map {
            ($0.key, $0.value.map { String(decoding: $0, as: UTF8.self) })
        }
        txt = Dictionary(pairs) { first, _ in first }
    }

    var text: String {
        let sign: String = event == .added ? "+" : event == .updated ? "=" : "-"
        guard let name, let host, let port else { return "\(sign) \(type)" }
        guard event != .removed else { return "\(sign) \(name)" }
        let pairs: [String] = (txt ?? [:]).map { key, value in value.map { "\(key)=\($0)" } ?? key }.sorted()
        return (["\(sign) \(name)", "\(host):\(port)", (addresses ?? []).joined(separator: " ")] + pairs)
            .joined(separator: "  ")
    }
}
