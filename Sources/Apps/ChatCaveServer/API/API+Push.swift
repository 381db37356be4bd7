import FerryCore
import FerryJSON
import FerryPush
import FerryServer
import FoundationEssentials

extension API {
    func setDevice(_ typed: String, isRegistered: Bool, by caller: Caller) async throws -> ServerResponse {
        let token: String = typed.lowercased()
        let length: ClosedRange<Int> = Limits.deviceTokenLength
        guard isRegistered else {
            try await store.write(as: caller) { try $0.unregister(device: token, for: caller.chatter) }
            return .json([:])
        }
        guard length.contains(token.utf8.count), token.utf8.count.isMultiple(of: 2),
            token.utf8.allSatisfy({ $0.hexValue != nil })
        else { throw Problem(422, "A device token must be 1 to \(length.upperBound / 2) bytes in hexadecimal") }
        try await store.write(as: caller) { try $0.register(device: token, for: caller.chatter) }
        return .json([:], status: 201)
    }

    /// The endpoint's address is checked on every push, since its host name may later resolve to a different address.
    func subscribe(_ request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        guard notifier?.webPush != nil else { throw Problem(404, "Web Push is turned off on this server") }
        let fields = try await Fields(of: request, model: "subscription")
        guard let endpoint = URL(string: try fields.string("endpoint", length: Limits.endpointLength)),
            let p256dh = fields.object["keys"]?["p256dh"]?.string, let auth = fields.object["keys"]?["auth"]?.string
        else { throw Problem(422, "A subscription must have a URL in endpoint, and p256dh and auth in keys") }
        let subscription: FerryWebPushSubscription
        do {
            subscription = try FerryWebPushSubscription(endpoint: endpoint, p256dh: p256dh, auth: auth)
        } catch let error as FerryError {
            throw Problem(422, error.message)
        }
        let json = String(decoding: try JSONEncoder().encode(subscription), as: UTF8.self)
        try await store.write(as: caller) { try $0.subscribe(id: subscription.storedID, json: json, for: caller) }
        return .json(["id": .string(subscription.storedID)], status: 201)
    }

    func unsubscribe(_ id: String, by caller: Caller) async throws -> ServerResponse {
        try await store.write(as: caller) { try $0.unsubscribe(id: id, for: caller.chatter) }
        return .json([:])
    }
}
