import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// A `URLSessionWebSocketTask` under a Ferry WebSocket. Foundation does the framing and answers pings.
actor WebSocketTaskChannel: WebSocketChannel {
    /// How long a failed receive waits for the server's close code, which Foundation may report after it.
    private static let closeCodeWait: Duration = .seconds(1)

    private let task: WebSocketCalls
    private var inputs = Queue<WebSocketInput>()
    private var isReceiving: Bool = false
    private var failure: (any Error)?
    private var arrival = Observers()
    /// The message whose fragments are being joined, since Foundation sends only whole ones.
    private var outgoing: (isText: Bool, payload: Data, fragments: Int) = (false, Data(), 0)

    init(_ task: WebSocketCalls) { self.task = task }

    deinit { task.cancel() }

    nonisolated var hasVerifiedHandshake: Bool { true }
    nonisolated var executor: UnownedSerialExecutor { unownedExecutor }

    func read() async throws -> WebSocketInput? {
        while true {
            if let input = inputs.popFirst() { return input }
            if let failure { return try await closure(after: failure) }
            if !isReceiving {
                isReceiving = true
                task.receive { result in Task { await self.received(result) } }
            }
            try await arrival.add().value()
        }
    }

    func write(_ frame: WebSocketFrame, timeout: Duration?) async throws {
        switch frame.opcode {
        case .text, .binary, .continuation:
            if frame.opcode != .continuation { outgoing = (frame.opcode == .text, Data(), 0) }
            outgoing.payload.append(frame.payload)
            outgoing.fragments += 1
            if frame.isFinal { try await sendMessage(within: timeout) }
        case .ping:
            task.ping { error in
                if error == nil { Task { await self.deliver(.pong(frame.payload)) } }
            }
        case .pong:
            break
        case .close:
            let code: Int = frame.payload.prefix(2).reduce(0) { $0 << 8 | Int($1) }
            // Foundation cannot close without a code.
            task.close(code == 0 ? 1000 : code, Data(frame.payload.dropFirst(2)))
        }
    }

    func close(lingering limit: Duration) async {
        // Foundation sends the close frame asynchronously, so cancelling at once could prevent it from being sent.
        Task {
            try? await Task.sleep(for: limit)
            task.cancel()
        }
    }

    private func sendMessage(within timeout: Duration?) async throws {
        let (isText, payload, fragments): (Bool, Data, Int) = outgoing
        outgoing = (false, Data(), 0)
        let sent = Promise<Void>()
        task.send(isText ? .string(String(decoding: payload, as: UTF8.self)) : .data(payload)) { error in
            sent.settle(error.map { .failure(FerryError(webSocket: $0)) } ?? .success(()))
        }
        // Foundation reports no send progress, so allow one timeout for each fragment of the message.
        let timer = Task {
            guard let timeout else { return }
            for _ in 0..<fragments { try await Task.sleep(for: min(timeout, .seconds(1 << 30))) }
            sent.interrupt(with: FerryError(.idleTimedOut, "The server accepted no data for \(timeout.spelledOut)"))
        }
        defer { timer.cancel() }
        try await sent.value()
    }

    private func received(_ result: Result<URLSessionWebSocketTask.Message, any Error>) {
        isReceiving = false
        do {
            let message: URLSessionWebSocketTask.Message = try result.get()
            // Not a switch: the enum is frozen on Linux and open on Apple's platforms, and no switch suits both.
            if case .string(let text) = message { deliver(.text(text)) }
            if case .data(let data) = message { deliver(.binary(data)) }
        } catch {
            failure = error
        }
        arrival.take().notify()
    }

    private func deliver(_ input: WebSocketInput) {
        inputs.append(input)
        arrival.take().notify()
    }

    private func closure(after error: any Error) async throws -> WebSocketInput {
        let failure = FerryError(webSocket: error)
        guard failure.code == .connectionLost else { throw failure }
        let deadline: ContinuousClock.Instant = .now + Self.closeCodeWait
        while task.closure() == nil, .now < deadline {
            try await Task.sleep(for: .milliseconds(10))
        }
        // 1006 stands for a connection that ended with no close.
        guard let (code, reason) = task.closure(), code != 1006 else { throw failure }
        return .close(code: code, reason: String(decoding: reason, as: UTF8.self))
    }
}

extension FerryError {
    fileprivate init(webSocket error: any Error) {
        let error = error as NSError
        if error.domain == NSPOSIXErrorDomain, error.code == EMSGSIZE {
            self.init(.bodyTooLarge, "The server sent a message larger than maximumMessageBytes")
        } else {
            // Foundation's error is left out, as it holds the URL with its secrets.
            self.init(.connectionLost, "The connection ended without a WebSocket close frame (error \(error.code))")
        }
    }
}
