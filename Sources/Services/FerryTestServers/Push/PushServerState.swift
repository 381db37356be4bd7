import FerryPush
import FerryServer
import FoundationEssentials

/// What the stand-in knows, and its rules for a request that has passed authentication.
struct PushServerState {
    private static let maximumChannels: Int = 10_000

    let bundleID: String
    var devices: [FerryDeviceToken: FerryStandInAPNs.Device] = [:]
    var channels: [String: ChannelSettings] = [:]
    var scripted: [(refusal: PushRefusal, count: Int)] = []
    var clockOffset: TimeInterval = 0
    var acceptedCount: Int = 0
    var connectionCount: Int = 0

    mutating func answer(_ request: ServerRequest, body: Data) throws -> ServerResponse {
        if let (refusal, count) = scripted.first {
            if count > 1 { scripted[0].count -= 1 } else { scripted.removeFirst() }
            throw refusal
        }
        let names: [String] = request.headers.map(\.name)
        guard Set(names).count == names.count else { throw PushRefusal(400, "DuplicateHeaders") }
        let path: [Substring] = request.target.split(separator: "/", omittingEmptySubsequences: false)
        if path.count == 4, path.starts(with: ["", "3", "device"]) {
            try push(request, body, to: String(path[3]))
        } else if path.count == 5, path.starts(with: ["", "4", "broadcasts", "apps"]) {
            guard path[4] == bundleID else { throw PushRefusal(400, "TopicDisallowed") }
            try broadcast(request, body)
        } else if path.count == 5, path.starts(with: ["", "1", "apps"]) {
            guard path[3] == bundleID else { throw PushRefusal(400, "TopicDisallowed") }
            return try manage(request, body, resource: path[4])
        } else {
            throw PushRefusal(404, "BadPath")
        }
        acceptedCount += 1
        return ServerResponse()
    }

    private func push(_ request: ServerRequest, _ body: Data, to hex: String) throws {
        let delivery: FerryStandInAPNs.Delivery = try Self.delivery(of: request, body, isBroadcast: false)
        guard let topic = request.headers["apns-topic"], !topic.isEmpty else { throw PushRefusal(400, "MissingTopic") }
        guard FerryPushType.known.contains(where: { topic == bundleID + $0.topicSuffix }) else {
            throw PushRefusal(400, "TopicDisallowed")
        }
        guard topic == bundleID + delivery.type.topicSuffix else { throw PushRefusal(400, "BadTopic") }
        guard !hex.isEmpty else { throw PushRefusal(400, "MissingDeviceToken") }
        guard let token = try? FerryDeviceToken(hex), let device = devices[token] else {
            throw PushRefusal(400, "BadDeviceToken")
        }
        if let date = device.uninstalled { throw PushRefusal(410, "Unregistered", since: date) }
        device.receive(delivery)
    }

    private func broadcast(_ request: ServerRequest, _ body: Data) throws {
        let delivery: FerryStandInAPNs.Delivery = try Self.delivery(of: request, body, isBroadcast: true)
        let (id, settings): (String, ChannelSettings) = try channel(of: request)
        guard delivery.type == .liveActivity else { throw PushRefusal(400, "InvalidPushType") }
        guard request.headers.contains("apns-priority") else { throw PushRefusal(400, "BadPriority") }
        // A channel that stores nothing takes no push that asks to be stored.
        guard let expiration = request.headers["apns-expiration"], settings.storagePolicy == 1 || expiration == "0"
        else {
            throw PushRefusal(400, "BadExpirationDate")
        }
        for device in devices.values where device.listens(onChannel: id) { device.receive(delivery) }
    }

    private mutating func manage(_ request: ServerRequest, _ body: Data, resource: Substring) throws -> ServerResponse {
        switch (resource, request.method) {
        case ("all-channels", .get):
            return ServerResponse(body: try .json(ChannelList(channels: channels.keys.sorted())))
        case ("channels", .get):
            return ServerResponse(body: try .json(try channel(of: request).settings))
        case ("channels", .delete):
            let id: String = try channel(of: request).id
            channels[id] = nil
            return ServerResponse(status: 204)
        case ("channels", .post):
            guard let settings = try? JSONDecoder().decode(ChannelSettings.self, from: body),
                (0...1).contains(settings.storagePolicy)
            else { throw PushRefusal(400, "BadRequestPayload") }
            guard settings.pushType == "LiveActivity" else { throw PushRefusal(400, "InvalidPushType") }
            guard channels.count < Self.maximumChannels else { throw PushRefusal(400, "CannotCreateChannelConfig") }
            let id: String = Data.random(count: 16).base64EncodedString()
            channels[id] = settings
            return ServerResponse(status: 201, headers: ["apns-channel-id": id])
        case ("all-channels", _), ("channels", _):
            throw PushRefusal(405, "MethodNotAllowed")
        default:
            throw PushRefusal(404, "BadPath")
        }
    }

    private func channel(of request: ServerRequest) throws -> (id: String, settings: ChannelSettings) {
        guard let id = request.headers["apns-channel-id"] else { throw PushRefusal(400, "MissingChannelId") }
        guard Data(base64Encoded: id)?.isEmpty == false else { throw PushRefusal(400, "BadChannelId") }
        guard let settings = channels[id] else { throw PushRefusal(400, "ChannelNotRegistered") }
        return (id, settings)
    }

    /// Checks what a push and a broadcast have in common.
    private static func delivery(of request: ServerRequest, _ body: Data, isBroadcast: Bool) throws
        -> FerryStandInAPNs.Delivery
    {
        guard request.method == .post else { throw PushRefusal(405, "MethodNotAllowed") }
        var headers: FerryHeaders = request.headers
        let type = FerryPushType(rawValue: headers["apns-push-type"] ?? "")
        let priority: String = headers["apns-priority"] ?? "10"
        let faults: KeyValuePairs<String, Bool> = [
            "InvalidPushType": !FerryPushType.known.contains(type),
            "BadMessageId": headers["apns-id"].map { UUID(uuidString: $0) == nil } == true,
            "BadPriority": !["10", "5", "1"].contains(priority) || (type == .background && priority != "5"),
            "BadExpirationDate": headers["apns-expiration"].map { UInt64($0) == nil } == true,
            "BadCollapseId": (headers["apns-collapse-id"]?.utf8.count ?? 0) > 64,
            "PayloadEmpty": body.isEmpty,
        ]
        if let fault = faults.first(where: { $0.value }) { throw PushRefusal(400, fault.key) }
        guard body.count <= type.maximumPayloadBytes(isBroadcast: isBroadcast) else {
            throw PushRefusal(413, "PayloadTooLarge")
        }
        headers["authorization"] = nil
        return FerryStandInAPNs.Delivery(type: type, payload: body, headers: headers)
    }
}
