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
    /// A script starts when the request's body has been read, after a `100 Continue` if the client expects one. If it
    /// leaves the connection open, the server reads the next request. Any wait ends when the client closes its side.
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

        /// Uses `Content-Length` if the length is known and there are no trailers, and chunked encoding otherwise.
        public static var automatic: Framing { Framing(name: "automatic") }
        /// Chunks, one for each piece of the body.
        public static var chunked: Framing { Framing(name: "chunked") }
        /// By closing the connection.
        public static var untilClose: Framing { Framing(name: "untilClose") }
    }
}

// MARK: Sending

extension FerryFaultyServer.Script {
    /// Sends a well-formed response. The body is omitted if the method or status forbids one.
    ///
    /// `headers` are not validated. If they include `Content-Length` or `Transfer-Encoding`, the server adds neither,
    /// so a response can misstate its length. `Connection: close` closes the connection afterwards. No `Date` is added.
    public static func reply(
        status: FerryStatus = 200, headers: FerryHeaders = [:], body: FerryBody = .empty,
        framing: FerryFaultyServer.Framing = .automatic, trailers: FerryHeaders = [:]
    ) -> Self {
        let head = ScriptedHead(status: status, headers: headers, framing: framing, trailers: trailers)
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

    /// Runs `interruption` after sending `bytes` of each response body or raw step, then continues if the connection is
    /// still open. It does not run if there are fewer bytes.
    public func after(bytes: Int64, _ interruption: Self) -> Self {
        changingTransmissions { $0.interruptions.append((max(0, bytes), interruption.steps)) }
    }

    /// Closes the connection after sending `bytes` of a response body or raw step.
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

    /// Stops sending and reading, and leaves the connection open.
    public static var stall: Self { Self(.stall) }

    /// Closes the connection cleanly.
    public static var close: Self { Self(.close) }

    /// Closes the connection without TLS's `close_notify`. Without TLS it is the same as ``close``.
    public static var drop: Self { Self(.drop) }

    /// Resets the connection, once what was sent has arrived. A Unix socket has no reset, and is closed.
    public static var reset: Self { Self(.reset) }
}

// MARK: Uploads

extension FerryFaultyServer.Script {
    /// Starts the script as soon as the request's headers arrive, with no `100 Continue`. If the connection is still
    /// open when the script ends, the server then reads the rest of the body.
    public func beforeReadingBody() -> Self {
        var script: Self = self
        script.isEarly = true
        return script
    }

    /// Reads up to `bytes` of the request's body. A script with this step starts as soon as the headers arrive.
    ///
    /// A client that expects `100 Continue` gets it first, unless `sendsContinue` is false.
    public static func readBody(upTo bytes: Int64 = .max, sendsContinue: Bool = true) -> Self {
        Self(.readBody(upTo: bytes, sendsContinue: sendsContinue)).beforeReadingBody()
    }

    /// Reads `bytes` of the request's body, and stalls.
    public static func stopReading(after bytes: Int64 = 0) -> Self { .readBody(upTo: bytes) + .stall }
}
