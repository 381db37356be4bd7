import Ferry
import FerryReachability
import FerrySockets
import FoundationEssentials

/// The network path that a transfer is waiting for.
///
/// It is the path to the host's addresses, or to those of a proxy on another machine. For a name that cannot be
/// resolved, it is the path to the internet.
struct Outage: Hashable, Sendable {
    private static let faults: Set<FerryError.Code> = [
        .hostNotFound, .cannotConnect, .connectTimedOut, .connectionLost, .idleTimedOut, .truncatedBody,
    ]

    /// Nil for the internet.
    let destination: FerryIPAddress?
    let path: FerryNetworkPath

    /// Nil unless a missing or forbidden network path explains `error`, which a request for `url` threw.
    init?(behind error: FerryError, url: URL, settings: FerryConnectionSettings, monitor: any FerryPathMonitor) async {
        let isForbidden: Bool = [.meteredPathForbidden, .cellularPathForbidden].contains(error.directCode)
        guard isForbidden || Self.faults.contains(error.directCode) else { return nil }
        let host: String = Self.firstHost(toward: error.url ?? url, settings: settings)
        var destinations: [FerryIPAddress?] = [FerryIPAddress(host)]
        // The name may belong to a local host, which needs no route to the internet.
        if destinations == [nil], error.directCode != .hostNotFound,
            let addresses = try? await SystemResolver().resolve(host)
        {
            destinations = addresses
        }
        guard let survey = try? await PathSurvey(of: destinations, by: monitor),
            isForbidden || !survey.best.isReachable
        else { return nil }
        let index: Int = survey.paths.firstIndex(of: survey.best) ?? 0
        destination = destinations[index]
        path = survey.paths[index]
    }

    /// The first host to connect to. A proxy on this machine is skipped, because it uses this machine's network too.
    private static func firstHost(toward url: URL, settings: FerryConnectionSettings) -> String {
        guard let origin = try? RequestTarget(url: url, punycode: { $0 }).origin else { return url.host() ?? "" }
        var hop: Origin = settings.hostOverrides.endpoint(for: origin)
        if let proxy = try? ProxySelector(settings.proxies)?.proxy(for: origin)?.origin,
            !(FerryIPAddress(proxy.host)?.isThisMachine ?? (proxy.host == "localhost"))
        {
            hop = proxy
        }
        return settings.hostOverrides.addresses(of: hop)?.first?.description ?? hop.host
    }
}
