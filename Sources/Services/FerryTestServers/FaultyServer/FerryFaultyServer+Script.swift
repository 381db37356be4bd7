import FerryCore
import FoundationEssentials

extension FerryFaultyServer {
    /// What the server does with a request: steps, joined by `+`.
    ///
    /// ```swift
    /// let script: FerryFaultyServer.Script =
    ///     .delay(.seconds(1)) + .reply(body: .generated(1 << 20)).after(bytes: 4096, .wait(for: gate) + .reset)
    /// ```
    ///
    /// A script starts when the request's body has been read. When it ends with the connection open, the server reads
    /// the next request.
    public struct Script: Sendable {
        enum Step: Sendable {
            case send(Transmission)
            case readBody(upTo: Int64, sendsContinue: Bool)
            case delay(Duration)
            case wait(Gate)
            case stall
            case close
            case drop
            case reset
        }

        var steps: [Step]
        var isEarly: Bool = false

        init(_ step: Step) { steps = [step] }

        /// Plays one script and then the other.
        public static func + (first: Script, second: Script) -> Script {
            var joined: Script = first
            joined.steps += second.steps
            joined.isEarly = first.isEarly || second.isEarly
            return joined
        }
    }

    /// How a reply says where its body ends.
    public struct Framing: Hashable, Sendable {
        private let name: String

        /// `Content-Length` where the length is known and there are no trailers, and else chunks.
        public static var automatic: Framing { Framing(name: "automatic") }
        /// Chunks, one for each piece of the body.
        public static var chunked: Framing { Framing(name: "chunked") }
        /// By closing the connection.
        public static var untilClose: Framing { Framing(name: "untilClose") }
    }
}

// MARK: Sending

extension FerryFaultyServer.Script {
    /// A well-formed reply, without its body where the method or status forbids one.
    ///
    /// `headers` go out unchecked. With a `Content-Length` or `Transfer-Encoding` among them the server adds neither,
    /// so a reply can lie. `Connection: close` closes the connection afterwards. No `Date` is added.
    public static func reply(
        status: FerryStatus = 200, headers: FerryHeaders = [:], body: FerryBody = .empty,
        framing: FerryFaultyServer.Framing = .automatic, trailers: FerryHeaders = [:]
    ) -> Self {
        let head: ScriptedHead = ScriptedHead(status: status, headers: headers, framing: framing, trailers: trailers)
        return Self(.send(Transmission(head: head, body: body)))
    }

    /// A well-formed reply of plain text.
    public static func reply(_ text: String, status: FerryStatus = 200, headers: FerryHeaders = [:]) -> Self {
        .reply(status: status, headers: headers, body: .text(text))
    }

    /// These bytes and no others.
    public static func raw(_ bytes: Data) -> Self { Self(.send(Transmission(head: nil, body: .data(bytes)))) }

    /// This text as UTF-8, and no other bytes.
    public static func raw(_ text: String) -> Self { .raw(Data(text.utf8)) }

    /// Plays `interruption` once `bytes` of each reply's body, or of each raw step, are out; then goes on if the
    /// connection is still open. It is not played if there are fewer bytes.
    public func after(bytes: Int64, _ interruption: Self) -> Self {
        changingTransmissions { $0.interruptions.append((max(0, bytes), interruption.steps)) }
    }

    /// Closes the connection once `bytes` of a reply's body, or of a raw step, are out.
    public func cut(after bytes: Int64) -> Self { after(bytes: bytes, .close) }

    /// Sends each reply's body, and each raw step, `bytes` at a time, with a pause before each piece.
    public func dripping(bytes: Int = 1, every interval: Duration) -> Self {
        changingTransmissions { $0.drip = (max(1, bytes), interval) }
    }

    private func changingTransmissions(_ change: (inout Transmission) -> Void) -> Self {
        var script: Self = self
        for (index, step) in steps.enumerated() {
            guard case .send(var transmission) = step else { continue }
            change(&transmission)
            script.steps[index] = .send(transmission)
        }
        return script
    }
}

// MARK: Waiting and ending

extension FerryFaultyServer.Script {
    /// Waits for a time. Like every wait, it ends the script if the client closes the connection.
    public static func delay(_ duration: Duration) -> Self { Self(.delay(duration)) }

    /// Waits until the test opens `gate`.
    public static func wait(for gate: FerryFaultyServer.Gate) -> Self { Self(.wait(gate)) }

    /// Neither sends nor reads again, and leaves the connection open.
    public static var stall: Self { Self(.stall) }

    /// Closes the connection in good order.
    public static var close: Self { Self(.close) }

    /// Closes the connection without TLS's `close_notify`. Without TLS it is the same as ``close``.
    public static var drop: Self { Self(.drop) }

    /// Resets the connection, once what was sent has arrived. A Unix socket has no reset, and is closed.
    public static var reset: Self { Self(.reset) }
}

// MARK: Uploads

extension FerryFaultyServer.Script {
    /// Starts the script as soon as the request's head has come, with no `100 Continue`. If the connection is still
    /// open at its end, the rest of the body is read then.
    public func beforeReadingBody() -> Self {
        var script: Self = self
        script.isEarly = true
        return script
    }

    /// Reads the request's body until `bytes` of it have come, or all. A script with this step reads none before it.
    ///
    /// A client that expects `100 Continue` gets it first, unless `sendsContinue` is false.
    public static func readBody(upTo bytes: Int64 = .max, sendsContinue: Bool = true) -> Self {
        Self(.readBody(upTo: bytes, sendsContinue: sendsContinue)).beforeReadingBody()
    }

    /// Reads `bytes` of the request's body, and stalls.
    public static func stopReading(after bytes: Int64 = 0) -> Self { .readBody(upTo: bytes) + .stall }
}
