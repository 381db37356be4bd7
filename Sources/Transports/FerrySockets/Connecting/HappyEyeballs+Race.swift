import FerryCore

/// A connection to one address that is being made. It calls its observer when `pollConnect()` may have news.
@LoopActor
protocol ConnectAttempt: AnyObject, Sendable {
    var observer: (any StreamObserver)? { get set }

    /// Nil while the server has not answered.
    func pollConnect() -> Result<Void, FerryError>?
    func close()
}

/// Lets a task wait for a stream's next event.
final class StreamWaker: StreamObserver {
    var signal = LoopSignal()

    func streamIsReady() { signal.notify() }
}

extension HappyEyeballs {
    /// Returns the first attempt that is answered, and closes the others. It has no time limit: cancel the task.
    @LoopActor
    static func race<Attempt: ConnectAttempt>(
        _ addresses: [SocketAddress], start: (SocketAddress) throws -> Attempt
    ) async throws -> Attempt {
        var race = HappyEyeballs(addresses: addresses)
        var attempts: [Attempt] = []
        let waker = StreamWaker()
        defer { for attempt in attempts { attempt.close() } }
        while true {
            try Task.checkCancellation()
            for (index, attempt) in attempts.enumerated().reversed() {
                guard let result = attempt.pollConnect() else { continue }
                attempts.remove(at: index)
                attempt.observer = nil
                guard case .failure(let error) = result else { return attempt }
                attempt.close()
                race.attemptFailed(error)
            }
            switch race.next(at: .now) {
            case .attempt(let address):
                do {
                    attempts.append(try start(address))
                    attempts.last?.observer = waker
                } catch let error as FerryError {
                    race.attemptFailed(error)
                }
            case .wait(let deadline):
                try await waker.signal.next().value(until: deadline)
            case .giveUp:
                throw race.failure ?? FerryError(.cannotConnect, "There is no address to connect to")
            }
        }
    }
}
