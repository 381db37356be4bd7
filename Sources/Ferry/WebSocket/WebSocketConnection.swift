import FerryCore
import FerrySockets
import FoundationEssentials
import Synchronization

/// Runs an open WebSocket: one task reads, another writes, and a timer watches for a server that has gone quiet.
@LoopActor
final class WebSocketConnection: Interruptible {
    /// The longest that an ended socket stays open, for its last frame to arrive.
    private static let lingerTime: Duration = .seconds(1)
    /// How long a closing socket waits for a receiver to make room, before it reads on to the server's close.
    private static let receiverPatience: Duration = .seconds(1)

    nonisolated let peerClosure: Mutex<FerryWebSocket.Closure?> = Mutex(nil)

    private let socket: AsyncSocket
    private let ending: LoadEnding
    private let options: FerryWebSocket.Options
    private let idleTimeout: Duration?
    private let timer: LoopTimer = LoopTimer()
    private var inbox: WebSocketInbox = WebSocketInbox()
    private var outbox: WebSocketOutbox = WebSocketOutbox()
    private var reader: Task<Void, Never>?
    private var outcome: Result<Void, any Error>?
    /// Why nothing more can be written; nil while it can.
    private var writeFailure: (any Error)?
    private var senderInFlight: Promise<Void>?
    private var pingsSent: Int = 0
    private var pingsAnswered: Int = 0
    private var isProbing: Bool = false

    /// For callers: a message, a pong or the end has come.
    private var arrival: LoopSignal = LoopSignal()
    private var room: LoopSignal = LoopSignal()
    private var work: LoopSignal = LoopSignal()

    nonisolated init(socket: AsyncSocket, ending: LoadEnding, options: FerryWebSocket.Options, idleTimeout: Duration?) {
        (self.socket, self.ending, self.options, self.idleTimeout) = (socket, ending, options, idleTimeout)
    }

    func start() throws {
        try ending.load.watch(self)
        timer.handler = { self.timerFired() }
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
        let sender: Promise<Void> = Promise()
        outbox.add(data, as: opcode, from: sender)
        work.notify()
        try await sender.value()
    }

    func receive() async throws -> FerryWebSocket.Message? {
        while true {
            try Task.checkCancellation()
            try await checkpoint()
            if let message = inbox.popFirst() {
                room.notify()
                return message
            }
            guard try outcome?.get() == nil else { break }
            try await arrival.next().value()
        }
        guard inbox.hasDiscarded else { return nil }
        throw failure(.webSocketClosed, "Messages were dropped, as nobody received them while the WebSocket closed")
    }

    func ping() async throws {
        try requireOpen()
        let (number, deadline): (Int, Uptime) = (sendPing(), Uptime.now.after(idleTimeout))
        while pingsAnswered < number {
            if outcome != nil { try requireOpen() }
            guard Uptime.now < deadline else {
                throw failure(.idleTimedOut, "A ping was not answered in \((idleTimeout ?? .zero).spelledOut)")
            }
            try await arrival.next().value(until: deadline)
        }
    }

    func close(with closure: FerryWebSocket.Closure) async throws {
        guard closure.code.mayBeSent, closure.reason.utf8.count <= WebSocketFrame.controlPayloadLimit - 2 else {
            let rule: String = "a code of 1000 to 1003, 1007 to 1014 or 3000 to 4999, and a reason of at most 123 bytes"
            throw failure(.invalidRequest, "A WebSocket closes with \(rule)")
        }
        outbox.close(with: closure)
        work.notify()
        room.notify()
        while outcome == nil || writeFailure == nil { try await arrival.next().value() }
        try outcome?.get()
    }

    nonisolated func cancel() { ending.load.interrupt(with: CancellationError()) }

    nonisolated func interrupt(with error: any Error) {
        EventLoop.shared.enqueue {
            guard self.outcome == nil else { return }
            self.inbox = WebSocketInbox()
            self.end(with: error, saying: .goingAway)
        }
    }

    /// Waits while the load is suspended. A socket that has ended speaks for itself.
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
        work.notify()
        return pingsSent
    }

    // MARK: Reading

    private func read() async {
        var decoder: WebSocketDecoder = WebSocketDecoder(maximumMessageBytes: options.maximumMessageBytes)
        do {
            while outcome == nil {
                try await waitForRoom()
                guard let chunk = try await socket.read(upTo: 128 << 10) else {
                    throw FerryError(.connectionLost, "The connection ended without the WebSocket being closed")
                }
                if writeFailure == nil { noteLife() }
                try chunk.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                    var input: UnsafeRawBufferPointer = bytes
                    while outcome == nil, let event = try decoder.next(from: &input) { handle(event) }
                }
                arrival.notify()
            }
        } catch let violation as WebSocketDecoder.Violation {
            end(with: violation.error, saying: violation.code)
        } catch {
            end(with: error, saying: .goingAway)
        }
    }

    private func waitForRoom() async throws {
        while inbox.isFull {
            let deadline: Uptime = outbox.closure == nil ? .never : Uptime.now.after(Self.receiverPatience)
            try await room.next().value(until: deadline)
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
            work.notify()
        case .pong(let payload):
            // It also answers the pings before its own. One that nobody asked for is allowed.
            guard let number = payload.withUnsafeBytes({ $0.decimalValue }), number <= pingsSent else { return }
            pingsAnswered = max(pingsAnswered, Int(number))
        case .close(let closure):
            peerClosure.withLock { $0 = closure }
            let reason: String = closure.reason.isEmpty ? "" : ": \(closure.reason.quoted)"
            let fault: FerryError = FerryError(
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
                    try await work.next().value()
                    continue
                }
                senderInFlight = item.sender
                try await socket.write(item.frame.encoded(maskedWith: .random(in: 0 ... .max)), timeout: idleTimeout)
                senderInFlight.take()?.settle(.success(()))
                // A long message that moves shows a live server, whose pong may be stuck behind it.
                if item.isPartOfMessage { noteLife() }
                if item.isClose { break }
            }
            stopWriting(because: closedError)
        } catch {
            // After any other failure, what is still to be read may tell why the server went.
            if FerryError.Code.idleTimedOut ~= error { end(with: error, saying: .goingAway) }
            stopWriting(because: inContext(error))
        }
        while outcome == nil { try? await work.next().value() }
        await socket.closeGently(within: Self.lingerTime)
        timer.cancel()
    }

    private func stopWriting(because error: any Error) {
        writeFailure = error
        failSenders(with: error)
        noteLife()
        arrival.notify()
    }

    private func failSenders(with error: any Error) {
        senderInFlight.take()?.interrupt(with: error)
        outbox.failMessages(with: error)
    }

    // MARK: Time and the end

    /// Starts the wait for the server afresh: for any sign of life, or once nothing more is written, for its close.
    private func noteLife() {
        guard outcome == nil else { return }
        isProbing = false
        timer.schedule(at: Uptime.now.after(writeFailure == nil ? options.keepAliveInterval : options.closeTimeout))
    }

    private func timerFired() {
        guard outcome == nil else { return socket.close() }
        // The silence is ours.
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

    /// Settles the outcome, and leaves the writer to send the close, unless one has gone, and to close the socket.
    private func end(with error: (any Error)?, saying code: FerryWebSocket.CloseCode) {
        guard outcome == nil else { return }
        let error: (any Error)? = error.map(inContext)
        outcome = error.map { .failure($0) } ?? .success(())
        ending.end(error: error)
        reader.take()?.cancel()
        failSenders(with: error ?? closedError)
        outbox.close(with: FerryWebSocket.Closure(code: code))
        timer.schedule(at: Uptime.now.after(Self.lingerTime))
        work.notify()
        arrival.notify()
    }

    private var closedError: any Error { failure(.webSocketClosed, "The WebSocket is closed") }

    private func failure(_ code: FerryError.Code, _ message: String) -> any Error {
        inContext(FerryError(code, message))
    }

    private func inContext(_ error: any Error) -> any Error {
        error.addingContext(ending.load.originalRequest, mayHaveReachedServer: true)
    }
}
