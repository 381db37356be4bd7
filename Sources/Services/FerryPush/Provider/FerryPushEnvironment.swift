import Ferry
import FoundationEssentials

/// Where pushes go. A token belongs to one environment: a development build's to the sandbox.
public struct FerryPushEnvironment: Hashable, Sendable {
    /// The server for pushes to devices.
    public var pushURL: URL
    /// The server for broadcasts. Apple's text names the one for pushes, and its examples `api-broadcast`.
    public var broadcastURL: URL
    /// The server that manages broadcast channels.
    public var channelURL: URL

    /// For apps from the App Store and TestFlight.
    public static var production: Self { apple(domain: "push.apple.com", channelPort: 2196) }
    /// For development builds.
    public static var sandbox: Self { apple(domain: "sandbox.push.apple.com", channelPort: 2195) }

    /// One server for everything, such as a stand-in.
    public init(endpoint: URL) { (pushURL, broadcastURL, channelURL) = (endpoint, endpoint, endpoint) }

    private static func apple(domain: String, channelPort: Int) -> Self {
        guard let pushes = URL(string: "https://api.\(domain)"),
            let channels = URL(string: "https://api-manage-broadcast.\(domain):\(channelPort)")
        else { preconditionFailure("\(domain) is not a domain") }
        var environment: Self = Self(endpoint: pushes)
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
            throw FerryError(.invalidConfiguration, "An APNs endpoint is written as https://host or https://host:port")
        }
        return absoluteString.hasSuffix("/") ? String(absoluteString.dropLast()) : absoluteString
    }
}
