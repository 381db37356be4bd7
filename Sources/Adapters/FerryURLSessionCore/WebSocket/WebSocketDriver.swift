import Ferry
import Foundation
import Synchronization

/// Runs a WebSocket task: one child task writes its commands, and another reads a message ahead of its receivers.
final class WebSocketDriver: TaskDriver {
    private let task: URLSessionWebSocketTask
    private let session: URLSession
    private let engine: FerrySession
    private let hooks: TaskHooks

    init(task: URLSessionWebSocketTask, session: URLSession, engine: FerrySession) {
        self.task = task
        self.session = session
        self.engine = engine
        hooks = TaskHooks(task: task, session: session, engine: engine)
    }

    private var delegate: (any URLSessionWebSocketDelegate)? {
        task.contentDelegate(as: (any URLSessionWebSocketDelegate).self)
    }

    func run() async throws -> TaskContent {
        guard let source = task.currentRequest else { throw CancellationError() }
        var request: FerryRequest = try hooks.request(for: source)
        request.timeouts.total = request.timeouts.total ?? engine.configuration.timeouts.total
        let control = LoadControl(request: request)
        task.adopt(control)
        defer { control.finish(error: nil) }
        let started = Date()
        var metrics = FerryMetrics(HopLog())
        defer {
            let collected = URLSessionTaskMetrics(
                metrics, of: task, started: started, redirectCount: hooks.redirectCount)
            task.fields.withLock { $0.metrics = collected }
        }

        var options = FerryWebSocket.Options()
        options.maximumMessageBytes = task.maximumMessageSize
        let socket: FerryWebSocket
        do {
            socket = try await engine.webSocket(for: request, options: options)
        } catch let error as FerryError {
            metrics = error.metrics
            if let refusal = error.response { task.noteResponse(.make(refusal)) }
            throw error
        }
        defer { socket.cancel() }
        metrics = socket.response.metrics
        task.noteResponse(.make(socket.response, url: task.currentRequest?.url))
        if let delegate {
            try await task.tell { [task, session] in
                delegate.urlSession(session, webSocketTask: task, didOpenWithProtocol: socket.subprotocol)
            }
        }

        do {
            try await withThrowingTaskGroup { group in
                group.addTask { try await self.write(to: socket, pausedBy: control) }
                group.addTask { try await self.read(from: socket, pausedBy: control) }
                defer { group.cancelAll() }
                try await group.next()
            }
        } catch FerryError.Code.webSocketClosed where socket.closure != nil {
            // URLSession treats a close frame with any code as a successful end.
        }
        try await report(socket.closure)
        return .none
    }

    private func write(to socket: FerryWebSocket, pausedBy control: LoadControl) async throws {
        while true {
            try await control.checkpoint()
            let (command, change) = task.calls.withLock { ($0.commands.popFirst(), $0.observers.add()) }
            switch command {
            case nil:
                try await change.value()
            case .send(let message, let handler):
                await Self.complete(handler) {
                    switch message {
                    case .data(let data): try await socket.send(data)
                    case .string(let text): try await socket.send(text)
                    }
                }
            case .ping(let handler):
                // Later messages do not wait for the pong.
                Task { await Self.complete(handler) { try await socket.ping() } }
            case .close(let code, let reason):
                return try await socket.close(
                    code: FerryWebSocket.CloseCode(rawValue: code.rawValue),
                    reason: String(decoding: reason ?? Data(), as: UTF8.self))
            }
        }
    }

    private func read(from socket: FerryWebSocket, pausedBy control: LoadControl) async throws {
        while let message = try await socket.receive() {
            try await control.checkpoint()
            while let change = task.calls.withLock({ $0.unread == nil ? nil : $0.observers.add() }) {
                try await change.value()
            }
            task.add { calls in
                switch message {
                case .text(let text): calls.unread = .string(text)
                case .binary(let data): calls.unread = .data(data)
                }
            }
        }
    }

    private func report(_ closure: FerryWebSocket.Closure?) async throws {
        guard let closure else { return }
        let code = URLSessionWebSocketTask.CloseCode(number: closure.code.rawValue)
        let reason: Data? = closure.reason.isEmpty ? nil : Data(closure.reason.utf8)
        task.calls.withLock { calls in
            guard calls.closeCode == .invalid else { return }
            calls.closeCode = code
            calls.closeReason = reason
        }
        guard let delegate else { return }
        try await task.tell { [task, session] in
            delegate.urlSession(session, webSocketTask: task, didCloseWith: code, reason: reason)
        }
    }

    private static func complete(_ handler: ((any Error)?) -> Void, after work: () async throws -> Void) async {
        do {
            try await work()
            handler(nil)
        } catch {
            handler(URLError.from(error))
        }
    }
}
