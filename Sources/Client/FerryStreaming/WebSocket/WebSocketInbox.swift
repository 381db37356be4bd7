import FerryClient
import FerryCore

/// The messages that have come on a WebSocket and wait for a receiver.
struct WebSocketInbox {
    private static let capacity: Int = 1 << 20

    /// Set when a closing socket must keep reading although no task is receiving.
    var isDiscarding: Bool = false
    private(set) var hasDiscarded: Bool = false
    private var messages = Queue<FerryWebSocket.Message>()
    private var weight: Int = 0

    var isFull: Bool { weight >= Self.capacity && !isDiscarding }

    mutating func append(_ message: FerryWebSocket.Message) {
        hasDiscarded = isDiscarding
        guard !isDiscarding else { return }
        messages.append(message)
        weight += Self.weight(of: message)
    }

    mutating func popFirst() -> FerryWebSocket.Message? {
        guard let message = messages.popFirst() else { return nil }
        weight -= Self.weight(of: message)
        return message
    }

    /// An empty message takes memory too.
    private static func weight(of message: FerryWebSocket.Message) -> Int {
        switch message {
        case .text(let text): text.utf8.count + 32
        case .binary(let data): data.count + 32
        }
    }
}
