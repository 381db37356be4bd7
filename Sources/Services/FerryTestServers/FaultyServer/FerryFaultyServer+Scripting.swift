extension FerryFaultyServer {
    /// Sets the scripts for `path`, replacing any earlier ones. They run in order, one per request, and the last
    /// repeats.
    ///
    /// The query is ignored. The path `"*"` matches every path without its own script.
    public func on(_ path: String, _ first: Script, _ later: Script...) {
        playbook.set(([first] + later).map { .script($0) }, forPath: path)
    }

    /// Calls `choose` for the script for each request for `path`.
    ///
    /// `choose` sees the whole request, or only its headers if `beforeReadingBody` is true. If it throws, the response
    /// is a 500 that describes the error.
    public func on(
        _ path: String, beforeReadingBody: Bool = false,
        choose: @escaping @Sendable (Request) async throws -> Script
    ) {
        playbook.set([.choice(isEarly: beforeReadingBody, choose)], forPath: path)
    }

    /// Plays `script` for the server's request of this number, counted from 1, whatever its path.
    public func on(request number: Int, _ script: Script) { playbook.set(script, forRequest: number) }

    /// Plays `script` as soon as the connection of this number, counted from 1, is accepted: before TLS and before
    /// any request. If the script leaves it open, it is then served as usual.
    public func on(connection number: Int, _ script: Script) { playbook.set(script, forConnection: number) }
}
