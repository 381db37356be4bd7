extension FerryFaultyServer {
    /// Plays `first` for the next request for `path`, the other scripts for the following ones, and the last from
    /// then on. The query plays no part. The path `"*"` stands for all that have no script of their own.
    public func on(_ path: String, _ first: Script, _ later: Script...) {
        playbook.set(([first] + later).map { .script($0) }, forPath: path)
    }

    /// Plays what `choose` returns for each request for `path`.
    ///
    /// `choose` sees the whole request, or with `beforeReadingBody` its head alone. If it throws, the reply is a 500
    /// that gives the error.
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
