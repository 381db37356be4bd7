import Ferry
import FoundationEssentials

/// The APNs servers to use. A device token works in only one environment: a development build's in the sandbox.
public struct FerryPushEnvironment: Hashable, Sendable {
    /// The server for pushes to devices.
    public var pushURL: URL
    /// The server for broadcasts. The default is the push server, as Apple's documentation says, although Apple's
    /// examples use `api-broadcast` hosts.
    public var broadcastURL: URL
    /// The server that manages broadcast channels.
    public var channelURL: URL

    /// For apps from the App Store and TestFlight.
    public static var production: Self { apple(domain: "push.apple.com", channelPort: 2196) }
    /// For development builds.
    public static var sandbox: Self { apple(domain: "sandbox.push.apple.com", channelPort: 2195) }

    /// Uses one server for everything, such as a mock in tests.
    public init(endpoint: URL) {
        pushURL = endpoint
        broadcastURL = endpoint
        channelURL = endpoint
    }

    private static func apple(domain: String, channelPort: Int) -> Self {
        guard let pushes = URL(string: "https://api.\(domain)"),
            let channels = URL(string: "https://api-manage-broadcast.\(domain):\(channelPort)")
        else { preconditionFailure("\(domain) is not a domain") }
        var environment = Self(endpoint: pushes)
        environment.channelURL = channels
        return environment
    }
}

extension URL {
    /// A server's address as text to which a path can be added.
    func endpointPrefix() throws -> String {
        guard ["https", "http"].contains(scheme?.lowercased()), host()?.isEmpty == false, user() == nil, query() == nil,
            fragment() == nil
        else {
            throw FerryError(.invalidConfiguration, "An APNs endpoint must be https://host or https://host:port")
        }
        return absoluteString.hasSuffix("/") ? String(absoluteString.dropLast()) : absoluteString
    }
}
