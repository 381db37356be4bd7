import Ferry
import FerryPlatform

extension ChatCaveService {

    /// Asks the server to send Web Push notifications to a subscription while this account is away.
    ///
    /// The subscription must have been made with the server's ``ChatServerInfo/webPushKey``.
    ///
    /// - Parameters:
    ///   - endpoint: The push service's URL for the subscription.
    ///   - p256dh: The subscription's public key, in base64url.
    ///   - auth: The subscription's authentication secret, in base64url.
    /// - Returns: The identifier to unsubscribe with.
    public func subscribeToWebPush(endpoint: URL, p256dh: String, auth: String) async throws -> String {
        struct Fields: Encodable {
            let endpoint: String
            let keys: [String: String]
        }
        struct Reply: Decodable {
            let id: String
        }
        let fields = Fields(endpoint: endpoint.absoluteString, keys: ["p256dh": p256dh, "auth": auth])
        let reply: Reply = try await channel.fetch(api.call(.put, "subscriptions").sending(fields))
        return reply.id
    }

    /// Stops the notifications to one of this account's subscriptions.
    public func unsubscribeFromWebPush(_ id: String) async throws {
        try await channel.send(api.call(.delete, "subscriptions/\(id)"))
    }
}
