import Ferry
import Synchronization

/// The progress bars on standard error, one for each transfer that is being tracked. Only a terminal gets any.
final class ProgressBars: Sendable {
    static let shared = ProgressBars()

    private static let interval: Duration = .milliseconds(100)

    private struct Bar {
        let id: Int
        let started: ContinuousClock.Instant = .now
        let read: @Sendable () -> ProgressMeter.Reading
        var meter: ProgressMeter
        var isDrawn: Bool = false

        /// Nil until there is something to measure.
        mutating func line(on terminal: Terminal) -> String? {
            let reading: ProgressMeter.Reading = read()
            guard isDrawn || reading.done > 0 || reading.total ?? 0 > 0 else { return nil }
            meter.record(reading, at: .now - started)
            isDrawn = true
            return meter.line(columns: terminal.size.columns) { terminal.paint($0, .green) }
        }
    }

    private struct State {
        var bars: [Bar] = []
        var nextID: Int = 0
        var painter: Task<Void, Never>?
    }

    private let state = Mutex<State>(State())

    /// Shows a bar while `work` runs. Its last state stays on the screen, unless it was too quick to be drawn.
    func track<Value>(
        _ label: String, reading read: @escaping @Sendable () -> ProgressMeter.Reading,
        while work: () async throws -> Value
    ) async rethrows -> Value {
        guard let terminal = Console.shared.terminal else { return try await work() }
        let id: Int = state.withLock { state in
            state.nextID += 1
            state.bars.append(Bar(id: state.nextID, read: read, meter: ProgressMeter(label: label, start: read())))
            if state.painter == nil {
                state.painter = Task { @concurrent in
                    while (try? await Task.sleep(for: Self.interval)) != nil { self.draw(on: terminal) }
                }
            }
            return state.nextID
        }
        defer { draw(on: terminal, ending: id) }
        return try await work()
    }

    /// Shows a bar for a task until it ends: for its upload while that lasts, and then for its reply.
    func value<Value>(of task: FerryTask<Value>, label: String) async throws -> Value {
        try await track(label, reading: { ProgressMeter.Reading(task.progress) }, while: { try await task.value })
    }

    private func draw(on terminal: Terminal, ending id: Int? = nil) {
        state.withLock { state in
            var lastLine: String?
            if let index = state.bars.firstIndex(where: { $0.id == id }) {
                var bar: Bar = state.bars.remove(at: index)
                if bar.isDrawn { lastLine = bar.line(on: terminal) }
                if state.bars.isEmpty { state.painter.take()?.cancel() }
            }
            let visible: Range<Int> = state.bars.indices.prefix(max(1, terminal.size.rows - 1))
            Console.shared.update(adding: lastLine, liveLines: visible.compactMap { state.bars[$0].line(on: terminal) })
        }
    }
}

extension ProgressMeter.Reading {
    /// The direction that has carried more, so that a short reply does not wipe out the bar of a long upload.
    init(_ progress: FerryProgress) {
        if progress.bytesSent > progress.bytesReceived {
            self.init(done: progress.bytesSent, total: progress.bytesExpectedToSend)
        } else {
            self.init(done: progress.bytesReceived, total: progress.bytesExpectedToReceive)
        }
    }
}
