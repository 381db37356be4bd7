extension FerrySession.Configuration {
    /// What `FerrySession()` uses. Unlike `URLSession`'s default, it shares no state with other sessions and puts none
    /// on disk, as a server would not expect that. Set ``cache`` to keep responses between runs.
    public static var `default`: Self { Self() }

    /// Keeps what a session learns in its memory alone. ``default`` does so too; this one says that it matters.
    public static var ephemeral: Self {
        var configuration: Self = Self()
        configuration.cache = .memory()
        return configuration
    }
}
