import Ferry
import FoundationEssentials

/// A session's pending completion commands and desktop notifications.
struct Announcements {
    var isRunningCommands: Bool = false
    var isNotifying: Bool = false
    /// The latest record to report, and the number of events since the last notification.
    var unposted: (latest: Record, count: Int)?
    /// Whether a command has yet to be started. A running command does not keep the daemon alive.
    var owesCommand: Bool = false

    var isBusy: Bool { owesCommand || isNotifying }
}

extension Engine {
    func announce(_ record: Record) {
        startCommands()
        guard identifier != nil, settings.notifies, record.state != .cancelled else { return }
        announcements.unposted = (record, (announcements.unposted?.count ?? 0) + 1)
        guard !announcements.isNotifying else { return }
        announcements.isNotifying = true
        Task {
            while let (latest, count) = announcements.unposted.take() {
                _ = try? await Program.start(Self.notification(of: latest, others: count - 1, from: identifier ?? ""))
                // Events during this pause are combined in the next notification.
                try? await Task.sleep(for: .seconds(2))
            }
            announcements.isNotifying = false
        }
    }

    /// Runs the completion command for each new completion, at least once even across a crash.
    func startCommands() {
        guard let identifier, settings.command != nil else { return }
        announcements.owesCommand = unannounced() != nil
        guard !announcements.isRunningCommands else { return }
        announcements.isRunningCommands = true
        Task {
            while !isClosed, let command = settings.command, let completion = unannounced() {
                let variables: [String: String] = [
                    "FERRY_SESSION": identifier, "FERRY_TRANSFER_ID": completion.record.id,
                    "FERRY_TRANSFER_STATE": completion.record.state.rawValue,
                ]
                // A command that cannot be started loses nothing: the completion waits for the app.
                let program: Program? = try? await Program.start(command, adding: variables)
                guard (try? journal.set("announced", to: completion.number)) != nil else { break }
                announcements.owesCommand = unannounced() != nil
                _ = try? await program?.ending.value()
            }
            announcements.isRunningCommands = false
            announcements.owesCommand = false
        }
    }

    private func unannounced() -> Completion? {
        try? journal.completions(after: try journal.setting("announced") ?? 0, limit: 1).first
    }

    private static func notification(of record: Record, others: Int, from identifier: String) -> [String] {
        let ending: String =
            record.state == .succeeded ? "finished" : record.state == .failed ? "failed" : "needs you to sign in"
        let name: String = FerryTransfer(record: record).file.lastPathComponent.printable
        // The body is markup, and notify-send reads escapes in it.
        let escapes: [Unicode.Scalar: String] = ["&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "\\\\"]
        let body: String = name.unicodeScalars.map { escapes[$0] ?? String($0) }.joined()
        return [
            "notify-send", "--app-name=\(identifier)", "--",
            "\(record.kind == .upload ? "Upload" : "Download") \(ending)",
            others > 0 ? "\(body), and \(others) more" : body,
        ]
    }
}
