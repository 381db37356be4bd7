import FerryCore
import Glibc
import Synchronization

/// Tells when any server may have committed something.
///
/// A notification carries nothing, so one that is lost loses nothing: it is only a reason to look sooner than the
/// next tick.
final class PostgresWatcher: Sendable {
    private static let tick: Duration = .seconds(1)
    private static let microsecondsBetweenTries: UInt32 = 250_000
    /// Every so many calls the connection is tried, since one that died silently would pass for a quiet one.
    private static let callsPerProbe: Int = 30

    private let isStopped: Atomic<Bool> = Atomic(false)

    init(url: String, onChange: @escaping @Sendable () -> Void) throws {
        try startThread { [self] in
            while !isStopped.load(ordering: .relaxed) {
                do { try listen(to: url, onChange) } catch {
                    // Whoever then looks meets the same fault, and reports it.
                    onChange()
                    usleep(Self.microsecondsBetweenTries)
                }
            }
        }
    }

    func stop() { isStopped.store(true, ordering: .relaxed) }

    private func listen(to url: String, _ onChange: () -> Void) throws {
        let connection: PostgresConnection = try PostgresConnection(url: url)
        for call in 0... {
            if isStopped.load(ordering: .relaxed) { return }
            if call.isMultiple(of: Self.callsPerProbe) {
                try connection.execute(script: "LISTEN \(PostgresConnection.channel)")
            }
            onChange()
            try connection.awaitNotification(until: Uptime.now.after(Self.tick))
        }
    }
}
