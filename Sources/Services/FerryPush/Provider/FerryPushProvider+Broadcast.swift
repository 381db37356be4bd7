import Ferry
import FoundationEssentials

/// A channel that delivers one push to every subscribed Live Activity.
public struct FerryBroadcastChannel: Hashable, Sendable {
    /// The ID that APNs gave it, in Base64. Apps need it to listen.
    public let id: String
    /// Whether APNs stores the latest push for offline devices, for up to eight hours. It cannot be changed later.
    public let storesLatest: Bool
}

/// A channel as APNs describes it.
package struct ChannelSettings: Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
        case storagePolicy = "message-storage-policy"
        case pushType = "push-type"
    }

    package let storagePolicy: Int
    package let pushType: String
}

/// The reply that lists an app's channels.
package struct ChannelList: Codable {
    let channels: [String]

    package init(channels: [String]) { self.channels = channels }
}

extension FerryPushProvider {
    /// Broadcasts a Live Activity push of up to 5,120 bytes. It throws the same errors as a push to one device.
    public func broadcast(_ notification: FerryNotification, onChannel id: String) async throws -> FerryPushResult {
        var headers: FerryHeaders = try notification.headers(bundleID: bundleID, isBroadcast: true)
        try headers.append("apns-channel-id", id)
        return try await sender.deliver(.post, to: prefixes.broadcast + bundleID, headers, body: notification.payload)
            .unlessCancelled()
    }

    /// Makes a channel. An app may have 10,000 in each environment.
    ///
    /// - Throws: `channelRequestRefused`, or a network error. If the request may have reached the server, the channel
    ///   may exist anyway: check ``channelIDs()``.
    public func createChannel(storesLatest: Bool = false) async throws -> FerryBroadcastChannel {
        let settings = ChannelSettings(storagePolicy: storesLatest ? 1 : 0, pushType: "LiveActivity")
        let reply: FerryPushResult = try await manage(.post, "channels", body: try JSONEncoder().encode(settings))
        guard let id = reply.headers["apns-channel-id"] else {
            var error = FerryError(.malformedMessage, "APNs made a channel, but did not give its ID")
            error.mayHaveReachedServer = true
            throw error
        }
        return FerryBroadcastChannel(id: id, storesLatest: storesLatest)
    }

    /// Looks a channel up.
    ///
    /// - Throws: `channelRequestRefused`, also if there is no such channel, or the network's error.
    public func channel(_ id: String) async throws -> FerryBroadcastChannel {
        let settings: ChannelSettings = try .decoded(from: try await manage(.get, "channels", channel: id).body.get())
        return FerryBroadcastChannel(id: id, storesLatest: settings.storagePolicy == 1)
    }

    /// The IDs of all the app's channels.
    public func channelIDs() async throws -> [String] {
        try ChannelList.decoded(from: try await manage(.get, "all-channels").body.get()).channels
    }

    /// Deletes a channel permanently.
    public func deleteChannel(_ id: String) async throws { _ = try await manage(.delete, "channels", channel: id) }

    private func manage(
        _ method: FerryMethod, _ path: String, channel: String? = nil, body: Data? = nil
    ) async throws -> FerryPushResult {
        var headers = FerryHeaders()
        if let channel { try headers.append("apns-channel-id", channel) }
        let result: FerryPushResult = await sender.deliver(method, to: prefixes.app + path, headers, body: body)
        if let error = result.error { throw error }
        guard result.isAccepted else {
            throw FerryError(
                .channelRequestRefused, "The broadcast channel request was \(result)", cause: result.reason)
        }
        return result
    }
}
