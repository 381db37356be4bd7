import Ferry
import FerryReachability
import FoundationEssentials

extension FerryTransferQueue {
    /// A queue's settings. A background session keeps them in its journal, for when the app is not running.
    public struct Configuration: Sendable {
        /// How many transfers run at once, from 1 to 64.
        public var maximumConcurrentTransfers: Int = 4

        /// A program's absolute path and its arguments, which the daemon starts for each completion. No shell reads it.
        ///
        /// Its environment has `FERRY_SESSION`, `FERRY_TRANSFER_ID` and `FERRY_TRANSFER_STATE`. One runs at a time,
        /// and none for a completion that has been acknowledged by then.
        public var completionCommand: [String]?

        /// Whether the daemon posts a desktop notification when a transfer ends or needs a credential.
        public var postsNotifications: Bool = false

        /// The `ferry` program to start as the daemon. By default the one beside this program, or else on `PATH`.
        public var daemonExecutable: URL?

        /// Where background sessions are kept, in place of `$XDG_STATE_HOME/ferry/transfers`. Each has its own daemon.
        public var stateFolder: URL?

        /// What tells a queue in this process about the network, in place of the system.
        public var pathMonitor: (any FerryPathMonitor)?

        /// What carries the requests of a queue in this process, such as a stub, in place of Ferry's engine.
        public var transport: (any FerryTransport)?

        var power: PowerSupply = PowerSupply()

        /// Makes the default settings.
        public init() {}
    }
}
