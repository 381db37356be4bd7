import FerryClient
import FerryCore
import FerryPlatform

/// What waits to be sent on a WebSocket, and in which order: pings and pongs, then messages, then the close.
struct WebSocketOutbox {
    struct Item {
        let frame: WebSocketFrame
        /// The sender to wake when this frame is out.
        var sender: Promise<Void>?
        var isPartOfMessage: Bool = false
        var isClose: Bool = false
    }

    private struct Message {
        var opcode: WebSocketFrame.Opcode
        var rest: Data
        let sender: Promise<Void>
    }

    /// A larger message goes in fragments, so that a pong need not wait for it and it is never copied whole.
    private static let fragmentSize: Int = 128 << 10
    /// Of the pings of a server that does not read, only the latest are answered (RFC 6455 5.5.3).
    private static let controlLimit: Int = 1024

    /// What this side closes with, once that is decided.
    private(set) var closure: FerryWebSocket.Closure?
    private var controls: Queue<WebSocketFrame> = Queue()
    private var messages: Queue<Message> = Queue()

    mutating func add(control frame: WebSocketFrame) {
        if controls.count == Self.controlLimit { _ = controls.popFirst() }
        controls.append(frame)
    }

    mutating func add(_ data: Data, as opcode: WebSocketFrame.Opcode, from sender: Promise<Void>) {
        messages.append(Message(opcode: opcode, rest: data, sender: sender))
    }

    mutating func close(with closure: FerryWebSocket.Closure) { self.closure = self.closure ?? closure }

    mutating func failMessages(with error: any Error) {
        while let message = messages.popFirst() { message.sender.interrupt(with: error) }
    }

    mutating func next() -> Item? {
        if let frame = controls.popFirst() { return Item(frame: frame) }
        while let message = messages.popFirst() {
            // Its sender has given up before any of it went.
            if message.sender.isSettled, message.opcode != .continuation { continue }
            let part: Data = message.rest.prefix(Self.fragmentSize)
            let frame: WebSocketFrame = WebSocketFrame(message.opcode, part, isFinal: part.count == message.rest.count)
            guard part.count < message.rest.count else { return Item(frame: frame, sender: message.sender) }
            messages.prepend(
                Message(opcode: .continuation, rest: message.rest.dropFirst(part.count), sender: message.sender))
            return Item(frame: frame, isPartOfMessage: true)
        }
        return closure.map { Item(frame: WebSocketFrame(closing: $0), isClose: true) }
    }
}

extension WebSocketFrame {
    package init(closing closure: FerryWebSocket.Closure) {
        self.init(closingWith: closure.code == .noStatus ? nil : closure.code.rawValue, reason: closure.reason)
    }
}
