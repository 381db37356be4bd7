import FerryCore

/// Runs the jobs of one request, and finds the credential that the server accepts for them.
struct Client: Sendable {
    private(set) var request: FerryRequest
    let route: Route
    private let pool: ConnectionPool
    private var slot: ConnectionPool.Slot?
    private var signIn: FerrySignIn
    private var credential: FerryCredential?
    private var isSignedIn: Bool = false
    private var hostKeyType: HostKeyType?
    /// The latest job, if it failed before its first event.
    private(set) var failed: Transfer?

    init(request: FerryRequest, route: Route, pool: ConnectionPool) {
        self.request = request
        self.route = route
        self.pool = pool
        signIn = FerrySignIn(for: request)
    }

    /// A client whose jobs continue after the request is cancelled or reaches its total timeout.
    var detached: Client {
        var client: Client = self
        client.request.load = nil
        client.request.timeouts = request.timeouts.filled(from: FerryTimeouts(idle: .seconds(60)))
        return client
    }

    /// Starts a job and returns it when it has its first event.
    /// - Parameter place: The file or folder to work on, if it is not the request's own.
    mutating func start(_ action: Job.Action, at place: Route? = nil, sentBefore: Int64 = 0) async throws -> Transfer {
        let place: Route = place ?? route
        do {
            return try await signInAndStart(action, at: place, sentBefore: sentBefore)
        } catch let mismatch as FerryError where mismatch.code == .hostKeyMismatch {
            // A fingerprint does not say which of the server's keys it belongs to, so the other types are tried.
            guard case .fingerprint = route.options.hostKeys.rule else { throw mismatch }
            let shown: HostKeyType? = failed?.hostKeyType
            for type in HostKeyType.allCases where type != shown {
                hostKeyType = type
                do {
                    return try await signInAndStart(action, at: place, sentBefore: sentBefore)
                } catch let error as FerryError
                    where [.hostKeyMismatch, .sshFailed].contains(error.code) && failed?.isSignedIn != true
                {
                    continue
                }
            }
            throw mismatch
        }
    }

    mutating func inspect(_ place: Route? = nil) async throws -> FileFacts {
        try await start(.inspect, at: place).facts
    }

    /// Whether `error` means that the server refused the latest job, as opposed to a failure of the login or the
    /// network.
    func isRefusal(_ error: any Error) -> Bool {
        guard let code = (error as? FerryError)?.code, let failed, failed.isSignedIn else { return false }
        if [.remoteFileNotFound, .remoteAccessDenied, .uploadFailed, .sshFailed].contains(code) { return true }
        // Some servers answer 450 for an empty folder. Other 4xx replies report a transient failure.
        guard let reply = failed.reply, reply.code == 450 || reply.code >= 500 else { return false }
        return [.unexpectedReply, .truncatedBody, .requestRefused].contains(code)
    }

    /// Tells the requests that wait for a connection that this one is still working.
    func noteProgress() { pool.noteProgress(at: route.origin) }

    private mutating func signInAndStart(_ action: Job.Action, at place: Route, sentBefore: Int64) async throws
        -> Transfer
    {
        // Do not ask for a password until the server has rejected a login without one.
        if !isSignedIn, hostKeyType == nil { credential = try await signIn.nextCredential(mayAsk: false) }
        while true {
            failed = nil
            try Task.checkCancellation()
            try credential?.checkIsOneLine()
            let job = Job(action: action, route: place, credential: credential, hostKeyType: hostKeyType)
            let transfer = try Transfer(job, for: request, in: try await heldSlot(), sentBefore: sentBefore)
            do {
                try await transfer.waitForEvent()
                try await confirm()
                return transfer
            } catch {
                transfer.interrupt(with: error)
                failed = transfer
                guard FerryError.Code.loginDenied ~= error, !isSignedIn else {
                    if transfer.isSignedIn { try await confirm() }
                    throw error
                }
                // The handler may wait for a person, which must not hold up other requests.
                slot = nil
                credential = try await signIn.nextCredential()
                if credential == nil { throw error }
            }
        }
    }

    private mutating func heldSlot() async throws -> ConnectionPool.Slot {
        if let slot { return slot }
        let granted: ConnectionPool.Slot = try await pool.slot(at: route.origin, for: request)
        slot = granted
        return granted
    }

    private mutating func confirm() async throws {
        guard !isSignedIn else { return }
        isSignedIn = true
        try await signIn.confirm()
    }
}
