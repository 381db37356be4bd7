import Ferry
import FoundationEssentials

extension Flag {
    static let events: Flag = Flag("events", help: "Follow server-sent events, reconnecting when they break")
    static let keepOpen: Flag = Flag("keep-open", help: "Keep a WebSocket open after standard input has ended")
}

/// The flags of loads that go on: event streams and WebSockets.
enum StreamOptions {
    static let flags: FlagGroup = FlagGroup("Streams", [.events, .keepOpen])
}

extension FerryRequest {
    var isForWebSocket: Bool { ["ws", "wss"].contains(url.scheme?.lowercased()) }

    /// The request with `--max-time` as its own limit, since a load that goes on ignores its session's.
    func limited(by session: FerrySession) -> FerryRequest {
        var request: FerryRequest = self
        request.timeouts.total = session.configuration.timeouts.total
        return request
    }
}
