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
        /// Set once its first fragment has gone out compressed.
        var deflater: MessageDeflater?
    }

    /// A larger message goes in fragments, so that a pong need not wait for it and it is never copied whole.
    private static let fragmentSize: Int = 128 << 10
    /// If a server sends pings but does not read, only the latest ones are answered (RFC 6455 5.5.3).
    private static let controlLimit: Int = 1024

    /// A shorter message saves too little to justify creating a compressor.
    private static let smallestCompressed: Int = 256

    private let compression: PerMessageDeflate?
    /// What this side closes with, once that is decided.
    private(set) var closure: FerryWebSocket.Closure?
    private var controls = Queue<WebSocketFrame>()
    private var messages = Queue<Message>()

    init(compression: PerMessageDeflate?) { self.compression = compression }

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
        while var message = messages.popFirst() {
            // Skip a message whose sender gave up before any of it was sent.
            if message.sender.isSettled, message.opcode != .continuation { continue }
            let frame: WebSocketFrame = takeFragment(of: &message)
            guard !frame.isFinal else { return Item(frame: frame, sender: message.sender) }
            messages.prepend(message)
            return Item(frame: frame, isPartOfMessage: true)
        }
        return closure.map { Item(frame: WebSocketFrame(closing: $0), isClose: true) }
    }

    private func takeFragment(of message: inout Message) -> WebSocketFrame {
        let opcode: WebSocketFrame.Opcode = exchange(&message.opcode, with: .continuation)
        let part: Data = message.rest.prefix(Self.fragmentSize)
        message.rest = message.rest.dropFirst(part.count)
        let isFinal: Bool = message.rest.isEmpty
        guard opcode != .continuation else {
            return WebSocketFrame(opcode, message.deflater?.compress(part, isLast: isFinal) ?? part, isFinal: isFinal)
        }
        // If its start does not shrink, the message is probably compressed already.
        if let compression, part.count >= Self.smallestCompressed,
            let deflater = MessageDeflater(windowBits: compression.clientWindowBits),
            case let compressed = deflater.compress(part, isLast: isFinal), compressed.count < part.count
        {
            message.deflater = deflater
            return WebSocketFrame(opcode, compressed, isFinal: isFinal, isCompressed: true)
        }
        return WebSocketFrame(opcode, part, isFinal: isFinal)
    }
}

extension WebSocketFrame {
    package init(closing closure: FerryWebSocket.Closure) {
        self.init(closingWith: closure.code == .noStatus ? nil : closure.code.rawValue, reason: closure.reason)
    }
}
