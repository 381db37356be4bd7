import FerryCore
import Glibc
import Synchronization

/// Tells when any server may have committed something.
///
/// Notifications carry no data, so losing one is harmless: it only triggers a check earlier than the next tick.
final class PostgresWatcher: Sendable {
    private static let tick: Duration = .seconds(1)
    private static let microsecondsBetweenTries: UInt32 = 250_000
    /// The connection is probed after this many calls, since one that died silently looks the same as an idle one.
    private static let callsPerProbe: Int = 30

    private let isStopped = Atomic<Bool>(false)

    init(url: String, onChange: @escaping @Sendable () -> Void) throws {
        try startThread { [self] in
            while !isStopped.load(ordering: .relaxed) {
                do { try listen(to: url, onChange) } catch {
                    // The read that this triggers hits the same error, and reports it.
                    onChange()
                    usleep(Self.microsecondsBetweenTries)
                }
            }
        }
    }

    func stop() { isStopped.store(true, ordering: .relaxed) }

    private func listen(to url: String, _ onChange: () -> Void) throws {
        let connection = try PostgresConnection(url: url)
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
