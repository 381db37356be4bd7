extension FerrySession.Configuration {
    /// The configuration of `FerrySession()`. Unlike `URLSession`'s default, it shares no state with other sessions and
    /// writes nothing to disk, which suits a server. Set ``cache`` to keep responses between runs.
    public static var `default`: Self { Self() }

    /// Keeps cookies, credentials and the cache in memory only. ``default`` does too; use this one to state the intent.
    public static var ephemeral: Self {
        var configuration = Self()
        configuration.cache = .memory()
        return configuration
    }
}
