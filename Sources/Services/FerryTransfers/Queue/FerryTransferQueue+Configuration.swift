import Ferry
import FerryReachability
import FoundationEssentials

extension FerryTransferQueue {
    /// A queue's settings. A background session keeps them in its journal, for when the app is not running.
    public struct Configuration: Sendable {
        /// How many transfers run at once, from 1 to 64.
        public var maximumConcurrentTransfers: Int = 4

        /// The absolute path and arguments of a program that the daemon starts, without a shell, for each completion.
        ///
        /// Its environment has `FERRY_SESSION`, `FERRY_TRANSFER_ID` and `FERRY_TRANSFER_STATE`. Commands run one at a
        /// time, and are skipped for completions that are already acknowledged. After a crash, one may run twice.
        public var completionCommand: [String]?

        /// Whether the daemon posts a desktop notification when a transfer ends or needs a credential.
        ///
        /// It uses `notify-send`, if that is installed. Events within 2 seconds of a notification are combined in the
        /// next.
        public var postsNotifications: Bool = false

        /// The `ferry` program to start as the daemon. By default the one beside this program, or else on `PATH`.
        public var daemonExecutable: URL?

        /// The folder for background sessions, instead of `$XDG_STATE_HOME/ferry/transfers`. Each folder has its own
        /// daemon.
        public var stateFolder: URL?

        /// Replaces the system's network monitor, for an in-process queue.
        public var pathMonitor: (any FerryPathMonitor)?

        /// Replaces Ferry's engine, for example with a stub, for an in-process queue.
        public var transport: (any FerryTransport)?

        var power = PowerSupply()

        /// Makes the default settings.
        public init() {}
    }
}
