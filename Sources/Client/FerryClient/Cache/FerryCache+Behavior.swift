extension FerryCache {
    /// How a cache treats what servers leave unsaid.
    public struct Behavior: Hashable, Sendable, CustomStringConvertible {
        /// The behaviour's name.
        public let description: String

        /// Safe for a program that polls, or that acts for many users.
        ///
        /// A response that states no lifetime is revalidated at each use. A response is served only to requests with the
        /// same header fields, apart from the standard ones for negotiation, conditions and tracing, and with the same
        /// cookies unless it is `public`.
        public static var strict: Self { Self(description: "strict") }

        /// As in a browser, which acts for one user.
        ///
        /// A response that states no lifetime is fresh for a tenth of the time since its `Last-Modified`, up to a day.
        /// Only the fields that `Vary` names tell requests apart, so credentials and cookies do not.
        public static var browser: Self { Self(description: "browser") }
    }
}
