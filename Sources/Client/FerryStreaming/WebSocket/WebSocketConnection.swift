import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// Runs an open WebSocket: one task reads, another writes, and a timer watches for a server that has gone quiet.
actor WebSocketConnection: Interruptible {
    /// How long an ended socket may stay open so that its last frame can be delivered.
    private static let lingerTime: Duration = .seconds(1)
    /// How long a closing socket waits for a receiver to make room. It then discards further messages, so that it can
    /// read the server's close frame.
    private static let receiverTimeout: Duration = .seconds(1)

    nonisolated let peerClosure = Mutex<FerryWebSocket.Closure?>(nil)

    private nonisolated let channel: any WebSocketChannel
    private let platform: any SessionPlatform
    private nonisolated let ending: LoadEnding
    private let options: FerryWebSocket.Options
    private let idleTimeout: Duration?
    private var timer: (any Alarm)?
    /// The deadline for hearing from the server. The timer may fire earlier, because it is not reset for every message.
    private var deadline: Uptime = .never
    private var timerDeadline: Uptime = .never
    private var inbox = WebSocketInbox()
    private var outbox: WebSocketOutbox
    private var decoder: WebSocketDecoder
    private var reader: Task<Void, Never>?
    private var outcome: Result<Void, any Error>?
    /// Why nothing more can be written; nil while it can.
    private var writeFailure: (any Error)?
    private var senderInFlight: Promise<Void>?
    private var pingsSent: Int = 0
    private var pingsAnswered: Int = 0
    private var isProbing: Bool = false

    /// Wakes callers when a message or a pong arrives, or the socket ends.
    private var arrival = Observers()
    private var room = Observers()
    private var work = Observers()

    init(
        channel: any WebSocketChannel, platform: any SessionPlatform, ending: LoadEnding,
        options: FerryWebSocket.Options, compression: PerMessageDeflate?, idleTimeout: Duration?
    ) {
        self.channel = channel
        self.platform = platform
        self.ending = ending
        self.options = options
        self.idleTimeout = idleTimeout
        outbox = WebSocketOutbox(compression: compression)
        decoder = WebSocketDecoder(
            maximumMessageBytes: options.maximumMessageBytes, acceptsCompression: compression != nil)
    }

    nonisolated var unownedExecutor: UnownedSerialExecutor { channel.executor }

    func start() throws {
        try ending.load.watch(self)
        timer = try platform.makeAlarm { Task.detached { await self.timerFired() } }
        noteLife()
        // Detached, or they would keep the opener's task-local values and executor.
        reader = Task.detached { await self.read() }
        Task.detached { await self.write() }
    }

    // MARK: The caller's side

    func send(_ data: Data, as opcode: WebSocketFrame.Opcode) async throws {
        try Task.checkCancellation()
        try await checkpoint()
        try requireOpen()
        let sender = Promise<Void>()
        outbox.add(data, as: opcode, from: sender)
        work.take().notify()
        try await sender.value()
    }

    func receive() async throws -> FerryWebSocket.Message? {
        while true {
            try Task.checkCancellation()
            try await checkpoint()
            if let message = inbox.popFirst() {
                room.take().notify()
                return message
            }
            guard try outcome?.get() == nil else { break }
            try await arrival.add().value()
        }
        guard inbox.hasDiscarded else { return nil }
        throw failure(.webSocketClosed, "Unread messages were dropped while the WebSocket was closing")
    }

    func ping() async throws {
        try requireOpen()
        let (number, deadline): (Int, Uptime) = (sendPing(), Uptime.now.after(idleTimeout))
        while pingsAnswered < number {
            if outcome != nil { try requireOpen() }
            guard Uptime.now < deadline else {
                throw failure(.idleTimedOut, "A ping was not answered in \((idleTimeout ?? .zero).spelledOut)")
            }
            try await wait(for: arrival.add(), until: deadline)
        }
    }

    func close(with closure: FerryWebSocket.Closure) async throws {
        guard closure.code.mayBeSent, closure.reason.utf8.count <= WebSocketFrame.controlPayloadLimit - 2 else {
            let rule: String = "a code of 1000 to 1003, 1007 to 1014 or 3000 to 4999, and a reason of at most 123 bytes"
            throw failure(.invalidRequest, "Closing a WebSocket requires \(rule)")
        }
        outbox.close(with: closure)
        work.take().notify()
        room.take().notify()
        while outcome == nil || writeFailure == nil { try await arrival.add().value() }
        try outcome?.get()
    }

    nonisolated func cancel() { ending.load.interrupt(with: CancellationError()) }

    nonisolated func interrupt(with error: any Error) {
        Task.detached { await self.abort(with: error) }
    }

    private func abort(with error: any Error) {
        guard outcome == nil else { return }
        inbox = WebSocketInbox()
        end(with: error, saying: .goingAway)
    }

    private func wait(for change: Promise<Void>, until deadline: Uptime) async throws {
        let alarm: (any Alarm)? = deadline == .never ? nil : try platform.makeAlarm { change.settle(.success(())) }
        defer { alarm?.cancel() }
        alarm?.schedule(at: deadline)
        try await change.value()
    }

    /// Waits while the load is suspended. If the socket has ended, it returns so that the socket's own outcome is
    /// reported.
    private func checkpoint() async throws {
        guard outcome == nil else { return }
        do {
            try await ending.load.checkpoint()
        } catch {
            if outcome == nil || Task.isCancelled { throw inContext(error) }
        }
    }

    private func requireOpen() throws {
        try outcome?.get()
        guard outbox.closure == nil else { throw closedError }
        if let writeFailure { throw writeFailure }
    }

    private func sendPing() -> Int {
        pingsSent += 1
        outbox.add(control: WebSocketFrame(.ping, Data(String(pingsSent).utf8)))
        work.take().notify()
        return pingsSent
    }

    // MARK: Reading

    private func read() async {
        var unread = Data()
        do {
            while outcome == nil {
                try await waitForRoom()
                guard let input = unread.isEmpty ? try await channel.read() : .frames(unread) else {
                    throw FerryError(.connectionLost, "The connection ended without a WebSocket close frame")
                }
                if writeFailure == nil { noteLife() }
                switch input {
                case .frames(let chunk): unread = try decode(chunk)
                case .text(let text): handle(.message(.text(text)))
                case .binary(let data): handle(.message(.binary(data)))
                case .pong(let payload): handle(.pong(payload))
                case .close(let code, let reason):
                    handle(.close(FerryWebSocket.Closure(code: .init(rawValue: code), reason: reason)))
                }
                arrival.take().notify()
            }
        } catch let violation as WebSocketDecoder.Violation {
            end(with: violation.error, saying: violation.code)
        } catch {
            end(with: error, saying: .goingAway)
        }
    }

    /// Stops when the inbox is full, and returns the undecoded bytes. A small chunk can hold many messages that each
    /// inflate to the limit.
    private func decode(_ chunk: Data) throws -> Data {
        let left: Int = try chunk.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var rest: UnsafeRawBufferPointer = bytes
            while outcome == nil, !inbox.isFull, let event = try decoder.next(from: &rest) { handle(event) }
            return rest.count
        }
        return left == 0 ? Data() : chunk.suffix(left)
    }

    private func waitForRoom() async throws {
        while inbox.isFull {
            let deadline: Uptime = outbox.closure == nil ? .never : Uptime.now.after(Self.receiverTimeout)
            try await wait(for: room.add(), until: deadline)
            if inbox.isFull, Uptime.now >= deadline { inbox.isDiscarding = true }
            noteLife()
        }
    }

    private func handle(_ event: WebSocketDecoder.Event) {
        switch event {
        case .message(let message):
            inbox.append(message)
        case .ping(let payload):
            outbox.add(control: WebSocketFrame(.pong, payload))
            work.take().notify()
        case .pong(let payload):
            // A pong also answers all earlier pings. An unsolicited pong is allowed.
            guard let number = payload.withUnsafeBytes({ $0.decimalValue }), number <= pingsSent else { return }
            pingsAnswered = max(pingsAnswered, Int(number))
        case .close(let closure):
            peerClosure.withLock { $0 = closure }
            let reason: String = closure.reason.isEmpty ? "" : ": \(closure.reason.quoted)"
            let fault = FerryError(
                .webSocketClosed, "The server closed the WebSocket with code \(closure.code)\(reason)")
            end(
                with: closure.code.isOrderly || closure.code == outbox.closure?.code ? nil : fault, saying: closure.code
            )
        }
    }

    // MARK: Writing

    private func write() async {
        do {
            while true {
                guard let item = outbox.next() else {
                    try await work.add().value()
                    continue
                }
                senderInFlight = item.sender
                try await channel.write(item.frame, timeout: idleTimeout)
                senderInFlight.take()?.settle(.success(()))
                // Progress on a long message shows that the server is alive, even if a pong is delayed behind it.
                if item.isPartOfMessage { noteLife() }
                if item.isClose { break }
            }
            stopWriting(because: closedError)
        } catch {
            // After any other failure, the unread data may explain why the server disconnected.
            if FerryError.Code.idleTimedOut ~= error { end(with: error, saying: .goingAway) }
            stopWriting(because: inContext(error))
        }
        while outcome == nil { try? await work.add().value() }
        await channel.close(lingering: Self.lingerTime)
        timer.take()?.cancel()
    }

    private func stopWriting(because error: any Error) {
        writeFailure = error
        failSenders(with: error)
        noteLife()
        arrival.take().notify()
    }

    private func failSenders(with error: any Error) {
        senderInFlight.take()?.interrupt(with: error)
        outbox.failMessages(with: error)
    }

    // MARK: Timeouts and closing

    /// Restarts the timeout. It waits for any sign of life or, once writing has stopped, for the server's close frame.
    private func noteLife() {
        guard outcome == nil else { return }
        isProbing = false
        setDeadline(Uptime.now.after(writeFailure == nil ? options.keepAliveInterval : options.closeTimeout))
    }

    private func setDeadline(_ time: Uptime) {
        deadline = time
        guard time < timerDeadline else { return }
        timerDeadline = time
        timer?.schedule(at: time)
    }

    private func timerFired() async {
        timerDeadline = .never
        guard deadline <= .now else { return setDeadline(deadline) }
        guard outcome == nil else { return await channel.close(lingering: .zero) }
        // Reading is paused while the inbox is full, so the silence is not the server's fault.
        guard !inbox.isFull else { return }
        if writeFailure != nil {
            let message: String = "The server did not close the WebSocket in \(options.closeTimeout.spelledOut)"
            end(with: FerryError(.idleTimedOut, message), saying: .goingAway)
        } else if isProbing {
            let limit: String = (options.keepAliveInterval ?? .zero).spelledOut
            end(with: FerryError(.idleTimedOut, "A keep-alive ping was not answered in \(limit)"), saying: .goingAway)
        } else {
            _ = sendPing()
            noteLife()
            isProbing = true
        }
    }

    /// Records the outcome. The writer then sends a close frame, unless one was already sent, and closes the socket.
    private func end(with error: (any Error)?, saying code: FerryWebSocket.CloseCode) {
        guard outcome == nil else { return }
        let error: (any Error)? = error.map(inContext)
        outcome = error.map { .failure($0) } ?? .success(())
        ending.end(error: error)
        reader.take()?.cancel()
        failSenders(with: error ?? closedError)
        outbox.close(with: FerryWebSocket.Closure(code: code))
        setDeadline(Uptime.now.after(Self.lingerTime))
        work.take().notify()
        arrival.take().notify()
    }

    private var closedError: any Error { failure(.webSocketClosed, "The WebSocket is closed") }

    private func failure(_ code: FerryError.Code, _ message: String) -> any Error {
        inContext(FerryError(code, message))
    }

    private func inContext(_ error: any Error) -> any Error {
        error.addingContext(ending.load.originalRequest, mayHaveReachedServer: true)
    }
}
