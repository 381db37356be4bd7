import Ferry
import FoundationEssentials

extension Flag {
    static let events = Flag("events", help: "Follow server-sent events, reconnecting when they break")
    static let pipeline = Flag("pipeline", help: "Pipeline requests, on one connection per server")
    static let keepOpen = Flag("keep-open", help: "Keep a WebSocket open after standard input has ended")
    static let replies = Flag(
        "replies", value: .text("N"),
        help: "Fail unless a WebSocket sends N messages (default: one per piped line)")
}

/// The flags for long-lived loads: event streams, WebSockets and pipelines.
enum StreamOptions {
    static let flags = FlagGroup("Streams", [.events, .keepOpen, .replies, .pipeline])
}

extension FerryRequest {
    var isForWebSocket: Bool { ["ws", "wss"].contains(url.scheme?.lowercased()) }

    /// The request with `--max-time` as its own timeout, since a long-lived load ignores the session's total timeout.
    func limited(by session: FerrySession) -> FerryRequest {
        var request: FerryRequest = self
        request.timeouts.total = session.configuration.timeouts.total
        return request
    }
}

extension FerryResponse {
    /// Whether the head says that the body has no end: events, a camera's frames, or internet radio.
    var isEndlessStream: Bool {
        guard (200..<300).contains(status.code), expectedLength == nil else { return false }
        return ["text/event-stream", "multipart/x-mixed-replace"].contains(mediaType)
            || headers.contains { $0.name.lowercased().hasPrefix("icy-") }
    }
}
