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
    /// The stream's own observer, for whom this stands in.
    private var displaced: (any StreamObserver)?

    init(_ connection: ServerConnection) {
        self.connection = connection
        timer = LoopTimer { connection.abort() }
    }

    /// Wakes the connection when something comes, or closes it at `deadline`.
    func begin(until deadline: Uptime) {
        let stream: any ByteStream = connection.socket.stream
        displaced = stream.observer
        stream.observer = self
        timer.schedule(at: deadline)
    }

    func end() {
        guard let observer = displaced.take() else { return }
        connection.socket.stream.observer = observer
        timer.schedule(at: .never)
    }

    func cancel() {
        displaced = nil
        timer.cancel()
    }

    func streamIsReady() {
        end()
        connection.wake()
    }
}
