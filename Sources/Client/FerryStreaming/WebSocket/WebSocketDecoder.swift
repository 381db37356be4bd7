import FerryClient
import FerryCore
import FerryPlatform

/// Decodes a server's frames, and joins and inflates their fragments. The result does not depend on how the input is
/// split. It does no I/O.
///
/// Do not feed it more input after a close frame or a protocol violation.
package struct WebSocketDecoder {
    package enum Event: Hashable, Sendable {
        case message(FerryWebSocket.Message)
        case ping(Data)
        case pong(Data)
        case close(FerryWebSocket.Closure)
    }

    package struct Violation: Error, Hashable {
        /// What to close with.
        package let code: FerryWebSocket.CloseCode
        /// What the server sent.
        package let offence: String

        fileprivate init(_ offence: String, code: FerryWebSocket.CloseCode = .protocolError) {
            self.code = code
            self.offence = offence
        }

        fileprivate init(_ fault: MessageInflater.Fault, limit: Int) {
            switch fault {
            case .tooLarge: self.init("a message over the limit of \(limit) bytes", code: .messageTooBig)
            case .damaged: self.init("a compressed message that is damaged", code: .invalidData)
            case .outOfMemory:
                self.init("a compressed message too large to inflate in the available memory", code: .messageTooBig)
            }
        }

        var error: FerryError {
            FerryError(code == .messageTooBig ? .bodyTooLarge : .malformedMessage, "The server sent \(offence)")
        }
    }

    private struct Frame {
        let opcode: WebSocketFrame.Opcode
        let isFinal: Bool
        var remaining: Int
    }

    private let maximumMessageBytes: Int
    private let acceptsCompression: Bool
    /// Made for the first compressed message.
    private var inflater: MessageInflater?
    private var isCompressed: Bool = false
    private var head: [UInt8] = []
    private var frame: Frame?
    /// The kind of the message whose fragments are being joined.
    private var kind: WebSocketFrame.Opcode?
    private var message = Data()
    private var control = Data()

    /// - Parameter maximumMessageBytes: Applies to the inflated size.
    package init(maximumMessageBytes: Int, acceptsCompression: Bool = false) {
        self.maximumMessageBytes = max(0, maximumMessageBytes)
        self.acceptsCompression = acceptsCompression
    }

    /// Consumes `input` up to the end of the next event; nil if it ran out first.
    package mutating func next(from input: inout UnsafeRawBufferPointer) throws(Violation) -> Event? {
        while true {
            if frame == nil { frame = try readHead(from: &input) }
            guard var current = frame.take() else { return nil }
            let part: UnsafeBufferPointer<UInt8> = input.head(min(current.remaining, input.count))
                .assumingMemoryBound(to: UInt8.self)
            if current.opcode.isControl {
                control.append(part)
            } else {
                try append(part, isLast: current.isFinal && part.count == current.remaining)
            }
            input = input.skipping(part.count)
            current.remaining -= part.count
            guard current.remaining == 0 else {
                frame = current
                return nil
            }
            if current.isFinal { return try complete(current.opcode) }
        }
    }

    private mutating func append(_ part: UnsafeBufferPointer<UInt8>, isLast: Bool) throws(Violation) {
        guard isCompressed else { return message.append(part) }
        do {
            if inflater == nil { inflater = try MessageInflater() }
            try inflater?.inflate(part, into: &message, limit: maximumMessageBytes)
            if isLast { try inflater?.finish() }
        } catch {
            throw Violation(error, limit: maximumMessageBytes)
        }
    }

    private var headLength: Int {
        guard head.count >= 2 else { return 2 }
        return head[1] == 126 ? 4 : head[1] == 127 ? 10 : 2
    }

    private mutating func readHead(from input: inout UnsafeRawBufferPointer) throws(Violation) -> Frame? {
        while head.count < headLength {
            guard let byte = input.first else { return nil }
            head.append(byte)
            input = input.skipping(1)
        }
        defer { head.removeAll(keepingCapacity: true) }
        let startsMessage: Bool = head[0] & 0x0F == 1 || head[0] & 0x0F == 2
        guard head[0] & (acceptsCompression && startsMessage ? 0x30 : 0x70) == 0 else {
            throw Violation("a frame with a reserved bit set")
        }
        guard head[1] & 0x80 == 0 else { throw Violation("a masked frame") }
        guard let opcode = WebSocketFrame.Opcode(rawValue: head[0] & 0x0F) else {
            throw Violation("a frame with the reserved opcode \(head[0] & 0x0F)")
        }
        let frame = Frame(opcode: opcode, isFinal: head[0] & 0x80 != 0, remaining: try payloadLength())
        if startsMessage { isCompressed = head[0] & 0x40 != 0 }
        try admit(frame)
        return frame
    }

    private func payloadLength() throws(Violation) -> Int {
        guard head.count > 2 else { return Int(head[1]) }
        let length: UInt64 = head[2...].reduce(0) { $0 << 8 | UInt64($1) }
        guard length >= (head.count == 4 ? 126 : 65536), length >> 63 == 0 else {
            throw Violation("a frame whose length is wrongly encoded")
        }
        return Int(clamping: length)
    }

    private mutating func admit(_ frame: Frame) throws(Violation) {
        guard !frame.opcode.isControl else {
            guard frame.isFinal else { throw Violation("a fragmented control frame") }
            guard frame.remaining <= WebSocketFrame.controlPayloadLimit else {
                throw Violation("a control frame of more than \(WebSocketFrame.controlPayloadLimit) bytes")
            }
            return
        }
        guard (frame.opcode == .continuation) == (kind != nil) else {
            throw Violation(
                kind == nil ? "a continuation frame outside a message" : "a new message inside a fragmented one")
        }
        guard isCompressed || frame.remaining <= maximumMessageBytes - message.count else {
            throw Violation(.tooLarge, limit: maximumMessageBytes)
        }
        kind = kind ?? frame.opcode
    }

    private mutating func complete(_ opcode: WebSocketFrame.Opcode) throws(Violation) -> Event {
        defer {
            if opcode.isControl {
                control = Data()
            } else {
                message = Data()
                kind = nil
            }
        }
        switch opcode {
        case .ping: return .ping(control)
        case .pong: return .pong(control)
        case .close: return .close(try closure())
        case .text, .binary, .continuation:
            return .message(kind == .text ? .text(try Self.text(message)) : .binary(message))
        }
    }

    private func closure() throws(Violation) -> FerryWebSocket.Closure {
        guard !control.isEmpty else { return FerryWebSocket.Closure(code: .noStatus) }
        let code: FerryWebSocket.CloseCode = .init(rawValue: control.prefix(2).reduce(0) { $0 << 8 | Int($1) })
        guard code.mayBeSent else { throw Violation("a close frame without a valid code") }
        return FerryWebSocket.Closure(code: code, reason: try Self.text(control.dropFirst(2)))
    }

    private static func text(_ data: Data) throws(Violation) -> String {
        let text: String? = data.withUnsafeBytes { String(validating: $0.bindMemory(to: UInt8.self), as: UTF8.self) }
        guard let text else { throw Violation("text that is not valid UTF-8", code: .invalidData) }
        return text
    }
}
