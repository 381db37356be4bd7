import Ferry
import FerryTransfers
import FoundationEssentials

extension Flag {
    static let stateDirectory = Flag(
        "state-dir", value: .directory, help: "Keep the queue here, not in $XDG_STATE_HOME/ferry/transfers")
    static let idleExit = Flag(
        "idle-exit", value: .text("SECONDS"), help: "Exit after this long with nothing to do (30; 0 for never)")
}

extension Command {
    static var daemon: Command {
        Command(
            name: "daemon", summary: "Run the service behind background transfers, in the foreground",
            details: ["It starts by itself when it is needed, and exits when it is idle."],
            examples: ["ferry daemon --idle-exit 0", "ferry daemon stop"],
            flagGroups: [FlagGroup("Daemon", [.idleExit, .stateDirectory])], subcommands: [stopDaemon],
            // A POST in progress may take any time to finish. A second signal ends the daemon at once.
            interruptionGrace: .seconds(7 * 86_400)
        ) { arguments in
            let limit: Duration = try arguments.seconds(.idleExit) ?? .seconds(30)
            let folder = try await StateFolder(arguments)
            let daemon = Daemon(in: folder) { Console.shared.warn($0) }
            guard try await daemon.run(idleLimit: limit == .zero ? nil : limit) else {
                throw Failure(
                    "A daemon is already running in \(folder.path.quoted)", advice: "End it with 'ferry daemon stop'")
            }
        }
    }

    private static var stopDaemon: Command {
        Command(
            name: "stop", summary: "Stop the daemon, if it is running",
            details: [
                """
                Nothing is lost or paused: any 'ferry transfers' command restarts the daemon, and the queue \
                continues. A running POST cannot be continued later, so this waits until it ends or is cancelled.
                """
            ],
            examples: ["ferry daemon stop"], flagGroups: [FlagGroup("Daemon", [.stateDirectory])]
        ) { try await DaemonClient($0).stop { Console.shared.warn($0) } }
    }
}

extension StateFolder {
    init(_ arguments: Arguments) async throws {
        self = try await .open(arguments.value(.stateDirectory).map { URL(typedPath: $0) })
    }
}

extension DaemonClient {
    /// If it has to start the daemon, it runs this same executable.
    init(_ arguments: Arguments) async throws {
        self.init(
            in: try await StateFolder(arguments), executable: URL(filePath: "/proc/self/exe").resolvingSymlinksInPath())
    }
}
