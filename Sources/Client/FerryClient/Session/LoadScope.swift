import FerryCore

/// The registry entry and timer of a started load, which must be released when it ends.
struct LoadScope: Sendable {
    let entry: LoadRegistry.Entry
    private var timer: (any Alarm)?

    /// Waits until the load is resumed, and starts its total timeout. If that throws, the load has ended.
    @inline(__always)
    init(starting entry: LoadRegistry.Entry, defaultTimeout: Duration?, on platform: any SessionPlatform) async throws {
        self.entry = entry
        let request: FerryRequest = entry.load.originalRequest
        do {
            try Task.checkCancellation()
            if !entry.load.isClear { try await entry.load.checkpoint() }
            if let limit = request.timeouts.total ?? defaultTimeout {
                timer = try Self.limit(entry.load, to: limit, on: platform)
            }
        } catch {
            let error: any Error = error.addingContext(request, mayHaveReachedServer: false)
            entry.end(error: error)
            throw error
        }
    }

    func end(error: (any Error)?) {
        timer?.cancel()
        entry.end(error: error)
    }

    private static func limit(_ load: LoadControl, to limit: Duration, on platform: any SessionPlatform) throws -> (
        any Alarm
    )? {
        let deadline: Uptime = Uptime.now.after(limit)
        guard deadline != .never else { return nil }
        guard limit > .zero else { throw timeout(after: limit) }
        let timer: any Alarm = try platform.makeAlarm { load.interrupt(with: timeout(after: limit)) }
        load.noteDeadline(deadline)
        timer.schedule(at: deadline)
        return timer
    }

    private static func timeout(after limit: Duration) -> FerryError {
        FerryError(.totalTimedOut, "The request did not finish in \(limit.spelledOut)")
    }
}
