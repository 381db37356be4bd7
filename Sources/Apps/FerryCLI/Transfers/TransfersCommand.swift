import Ferry
import FerryTransfers
import FoundationEssentials
import Synchronization

extension Flag {
    static let transferSession = Flag(
        "session", value: .text("NAME"), help: "Use this background session, such as an app's (ferry)")
}

extension Command {
    static var transfers: Command {
        Command(
            name: "transfers", summary: "List and control background transfers",
            details: ["'ferry download --background' and 'ferry upload --background' add them, and print their ids."],
            examples: [
                "ferry transfers list", "ferry transfers wait $(ferry download --background https://example.com/a.iso)",
            ],
            subcommands: [
                listTransfers,
                steering("pause", "Stop transfers until they are resumed") { queue, id, _ in try await queue.pause(id)
                },
                steering("resume", "Resume paused, waiting or failed transfers", flags: [.user, .bearer]) {
                    try await $0.resume($1, credential: $2)
                },
                steering("cancel", "End transfers, and remove their unfinished files") { queue, id, _ in
                    try await queue.cancel(id)
                },
                waitForTransfers,
            ])
    }

    private static var queueFlags: FlagGroup { FlagGroup("Queue", [.transferSession, .stateDirectory]) }

    private static var listTransfers: Command {
        Command(
            name: "list", summary: "List transfers, including those that ended in the last week",
            examples: ["ferry transfers list --json"],
            flagGroups: [FlagGroup("Output", [.json]), queueFlags]
        ) { arguments in
            let transfers: [FerryTransfer] = try await FerryTransferQueue(arguments).transfers()
            if !arguments[.json], !transfers.isEmpty { try Output.standard.writeLine(TransferLine.heading) }
            for line in transfers.lazy.map(TransferLine.init) {
                try Output.standard.writeLine(arguments[.json] ? line.jsonLine() : line.text)
            }
        }
    }

    private static var waitForTransfers: Command {
        Command(
            name: "wait", summary: "Wait for transfers to end, and exit 0 only if they succeeded", operands: ["ID..."],
            details: [
                "It says when a transfer is paused, queued or waiting. Interrupting it leaves the transfers running.",
                "The wait also ends if a transfer needs a credential.",
            ],
            examples: ["ferry transfers wait 3f9c2a7be01d4c55"],
            flagGroups: [FlagGroup("Messages", [.silent, .showError, .progressMeter]), queueFlags]
        ) { arguments in
            let queue = try await FerryTransferQueue(arguments)
            try await arguments.forEachID { id in
                let showsBar: Bool = arguments.showsProgress && Console.shared.terminal != nil
                var notices = WaitNotices(isSilent: arguments[.silent])
                let transfer: FerryTransfer =
                    showsBar
                    ? try await queue.waitWithBar(for: id, notices: &notices)
                    : try await queue.wait(for: id, notices: &notices)
                if transfer.state != .succeeded { throw Failure(of: transfer) }
            }
        }
    }

    private static func steering(
        _ name: String, _ summary: String, flags: [Flag] = [],
        _ steer: @escaping @Sendable (FerryTransferQueue, String, FerryCredential?) async throws -> Void
    ) -> Command {
        Command(
            name: name, summary: summary, operands: ["ID..."], examples: ["ferry transfers \(name) 3f9c2a7be01d4c55"],
            flagGroups: (flags.isEmpty ? [] : [FlagGroup("Authentication", flags)]) + [queueFlags]
        ) { arguments in
            let password: FerryCredential? = try await arguments.credential(.user)
            let credential: FerryCredential? = arguments.value(.bearer).map(FerryCredential.init(token:)) ?? password
            let queue = try await FerryTransferQueue(arguments)
            try await arguments.forEachID { try await steer(queue, $0, credential) }
        }
    }
}

extension Arguments {
    /// Runs `body` for each id. Continues after a failure, and exits with the status of the last failure.
    fileprivate func forEachID(_ body: (String) async throws -> Void) async throws {
        var status: Failure.Status?
        for id in operands {
            do {
                try await body(id)
            } catch {
                try Task.checkCancellation()
                let failure = Failure(error)
                failure.report()
                status = failure.status
            }
        }
        if let status { throw Failure(quietly: status) }
    }
}

extension Failure {
    fileprivate init(of transfer: FerryTransfer) {
        guard transfer.state != .cancelled, let error = transfer.error else {
            self.init("Transfer \(transfer.id) was cancelled")
            return
        }
        let (status, advice): (Status, String?) = error.verdict
        let needsCredential: Bool = transfer.state == .waitingForCredential
        self.init(
            error.commandDescription,
            advice: needsCredential ? "Give a credential with 'ferry transfers resume -u USER \(transfer.id)'" : advice,
            status: status)
    }
}

extension FerryTransferQueue {
    convenience init(_ arguments: Arguments) async throws {
        try self.init(session: arguments.value(.transferSession) ?? "ferry", of: try await DaemonClient(arguments))
    }

    fileprivate func wait(for id: String, notices: inout WaitNotices) async throws -> FerryTransfer {
        var latest: FerryTransfer = try await transfer(id)
        while !latest.state.isFinished, latest.state != .waitingForCredential {
            notices.note(latest)
            latest = try await transfer(id, after: latest.state)
        }
        return latest
    }

    fileprivate func waitWithBar(for id: String, notices: inout WaitNotices) async throws -> FerryTransfer {
        let first: FerryTransfer = try await transfer(id)
        let shown = Shown(first.progress)
        let read: @Sendable () -> ProgressMeter.Reading = { shown.reading }
        return try await ProgressBars.shared.track(first.file.lastPathComponent, reading: read) {
            var latest: FerryTransfer = first
            for try await update in updates(of: id) {
                latest = update
                notices.note(update)
                shown.progress.withLock { $0 = update.progress }
                if update.state == .waitingForCredential { break }
            }
            return latest
        }
    }
}

private final class Shown: Sendable {
    let progress: Mutex<FerryTransferProgress>

    init(_ progress: FerryTransferProgress) { self.progress = Mutex(progress) }

    var reading: ProgressMeter.Reading {
        progress.withLock { ProgressMeter.Reading(done: $0.bytes, total: $0.totalBytes) }
    }
}
