import FerryCore

/// Runs the jobs of one request, and finds the credential that the server accepts for them.
struct Client {
    let request: FerryRequest
    let route: Route
    private let pool: ConnectionPool
    private var signIn: FerrySignIn
    private var credential: FerryCredential?
    private var isSignedIn: Bool = false
    private var hostKeyType: String?
    /// The server's last word on the latest job that failed.
    private(set) var refusal: Reply?

    init(request: FerryRequest, route: Route, pool: ConnectionPool) {
        (self.request, self.route, self.pool, signIn) = (request, route, pool, FerrySignIn(for: request))
    }

    /// Starts a job and returns it when it has its first event.
    mutating func start(_ action: Job.Action, sentBefore: Int64 = 0) async throws -> Transfer {
        do {
            return try await signInAndStart(action, sentBefore: sentBefore)
        } catch let mismatch as FerryError where mismatch.code == .hostKeyMismatch {
            // A fingerprint does not tell which of the server's keys it is of, and libssh2 prefers ECDSA.
            guard case .fingerprint = route.options.hostKeys.rule else { throw mismatch }
            for type in ["ssh-ed25519", "ssh-rsa"] {
                hostKeyType = type
                do {
                    return try await signInAndStart(action, sentBefore: sentBefore)
                } catch let error as FerryError
                    where [.hostKeyMismatch, .sshFailed].contains(error.code) && !isSignedIn
                {
                    continue
                }
            }
            throw mismatch
        }
    }

    mutating func inspect() async throws -> FileFacts { try await start(.inspect).facts }

    private mutating func signInAndStart(_ action: Job.Action, sentBefore: Int64) async throws -> Transfer {
        // Nobody is asked for a password until the server has turned down going without.
        if !isSignedIn, hostKeyType == nil { credential = try await signIn.nextCredential(mayAsk: false) }
        while true {
            try credential?.checkIsOneLine()
            let job: Job = Job(action: action, route: route, credential: credential, hostKeyType: hostKeyType)
            let transfer: Transfer = try Transfer(job, for: request, in: pool, sentBefore: sentBefore)
            do {
                try await transfer.waitForEvent()
                try await confirm()
                return transfer
            } catch {
                transfer.interrupt(with: error)
                refusal = transfer.reply
                guard FerryError.Code.loginDenied ~= error, !isSignedIn else {
                    if transfer.isSignedIn { try await confirm() }
                    throw error
                }
                credential = try await signIn.nextCredential()
                if credential == nil { throw error }
            }
        }
    }

    private mutating func confirm() async throws {
        guard !isSignedIn else { return }
        isSignedIn = true
        try await signIn.confirm()
    }
}
