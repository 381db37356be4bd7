import FerryCore
import FerrySockets

/// Waits for a connection's next request without a task.
///
/// A suspended task is resumed by way of the global executor, which costs each request two hops between threads.
/// A new one starts on the loop.
@LoopActor
final class IdleWatch: StreamObserver {
    private let connection: ServerConnection
    private let timer: LoopTimer
    /// Handles incoming data if that needs no task. Returns the next idle deadline, or nil to wake the connection.
    private var serveQuickly: (@LoopActor () -> Uptime?)?
    /// The stream's own observer, which this one temporarily replaces.
    private var displaced: (any StreamObserver)?

    init(_ connection: ServerConnection, serveQuickly: @escaping @LoopActor () -> Uptime?) {
        self.connection = connection
        self.serveQuickly = serveQuickly
        timer = LoopTimer { connection.abort() }
    }

    /// Wakes the connection when data arrives, or closes it at `deadline`.
    func begin(until deadline: Uptime) {
        let stream: any ByteStream = connection.socket.stream
        displaced = stream.observer
        stream.observer = self
        connection.socket.noteWait()
        timer.schedule(at: deadline)
    }

    func end() {
        guard let observer = displaced.take() else { return }
        connection.socket.stream.observer = observer
        timer.schedule(at: .never)
    }

    func cancel() {
        displaced = nil
        serveQuickly = nil
        timer.cancel()
    }

    func streamIsReady() {
        if let deadline = serveQuickly?() { return timer.schedule(at: deadline) }
        end()
        connection.wake()
    }
}
