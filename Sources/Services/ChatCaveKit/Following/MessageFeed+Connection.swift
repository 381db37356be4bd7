extension MessageFeed {
    /// How a feed's messages arrive, or why they do not.
    public struct Connection: Sendable {
        /// The way that messages arrive. More may be added.
        public struct State: RawRepresentable, Hashable, Sendable {
            /// The state's name.
            public let rawValue: String

            /// Makes a state from its name.
            public init(rawValue: String) { self.rawValue = rawValue }

            /// Messages come as they are posted.
            public static let live = State(rawValue: "live")
            /// Messages come at each poll.
            public static let polling = State(rawValue: "polling")
            /// The server is unreachable, and the feed keeps trying.
            public static let offline = State(rawValue: "offline")
            /// The server's database was restored, and has lost messages that the feed delivered. Another state
            /// follows.
            public static let restored = State(rawValue: "restored")
        }

        /// The way that messages now arrive.
        public let state: State
        /// What took the feed offline; nil while it is online.
        public let failure: ChatCaveError?
        /// In the state `restored`, the newest message that survived. The app should drop the ones after it.
        public var lastKept: Message?

        /// Makes a connection from its parts.
        public init(state: State, failure: ChatCaveError? = nil) {
            self.state = state
            self.failure = failure
        }
    }
}
