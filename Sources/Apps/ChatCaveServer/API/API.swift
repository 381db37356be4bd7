import FerryCore
import FerryJSON
import FerryServer
import FoundationEssentials

/// Handles requests: finds the route, authenticates the caller, and turns errors into problem responses.
final class API: Sendable {
    private static let databaseFaults: [FerryError.Code] = [.databaseFailed, .databaseTooNew, .diskFull]

    let store: Store
    let passwords: Passwords
    let notifier: AwayNotifier?
    let settings: ChatServer.Settings

    private let log: ServerLog

    init(store: Store, notifier: AwayNotifier?, log: ServerLog, settings: ChatServer.Settings) {
        self.store = store
        self.notifier = notifier
        self.log = log
        self.settings = settings
        passwords = Passwords(store: store, cost: settings.passwordCost)
    }

    func respond(to request: ServerRequest) async throws -> ServerResponse {
        let start: Uptime = .now
        let client = Client(of: request, isBehindProxy: settings.isBehindProxy)
        var caller: Caller?
        let response: ServerResponse
        do {
            response = try await route(request, from: client, caller: &caller)
        } catch var problem as Problem {
            // A challenge would make the browser show its own dialog over the web app's.
            if problem.status == 401, !ForgeryGuard.isFromWebApp(request.headers) {
                problem.headers["WWW-Authenticate"] = #"Basic realm="ChatCave Server""#
            }
            response = problem.response
        } catch let error as FerryError where Self.databaseFaults.contains(error.code) {
            log.note("\(error)")
            let fault: String = error.code == .diskFull ? "The database's disk is full" : "The database is unavailable"
            let doubt: String = request.method.isSafe ? "" : ", so the change may or may not have been made"
            response = Problem(503, fault + doubt, headers: ["Retry-After": "1"]).response
        } catch let error as FerryError where error.code == .systemLimitReached {
            log.note("\(error)")
            response = Problem(503, error.message, headers: ["Retry-After": "5"]).response
        }
        if settings.logsRequests {
            log.record(request, from: client, by: caller, status: response.status, since: start)
        }
        return response
    }

    /// The fast path for a poll that can be answered from memory. Other requests, and all errors, are left to
    /// `respond`.
    func quickAnswer(to request: ServerRequest) -> (headers: FerryHeaders, body: Data)? {
        guard request.method == .get, store.replica.isCurrent,
            case .messages(let id)? = request.withPathAndQuery({ path, _ in Route(path: path) })
        else { return nil }
        let start: Uptime = .now
        let client = Client(of: request, isBehindProxy: settings.isBehindProxy)
        guard let caller = rememberedCaller(of: request, from: client),
            let answer = heldMessages(in: id, for: request, by: caller)
        else { return nil }
        if settings.logsRequests { log.record(request, from: client, by: caller, status: 200, since: start) }
        return answer
    }

    private func route(_ request: ServerRequest, from client: Client, caller known: inout Caller?) async throws
        -> ServerResponse
    {
        guard let route = request.withPathAndQuery({ path, _ in Route(path: path) }) else {
            return try webApp(for: request)
        }
        let method: FerryMethod = request.method
        let isReading: Bool = method == .get || method == .head
        guard route.methods.contains(method) else { throw Problem(allowing: route.methods) }
        if !isReading {
            try ForgeryGuard.checkOrigin(request.headers)
            // A local server without TLS has no certificate to prove its name, so guard against DNS rebinding.
            if settings.isLocal, settings.identity == nil { try ForgeryGuard.checkLocalName(request.headers) }
        }

        /// Authenticates the caller, and records it for the request log.
        func caller(catchingUp: Bool = true) async throws -> Caller {
            if catchingUp { try await store.replica.catchUp() }
            let caller: Caller = try await authenticate(request, from: client, isReading: isReading)
            known = caller
            return caller
        }

        switch route {
        case .messages(let room) where isReading: return try await messages(in: room, for: request, by: caller())
        // Its transaction checks the caller again, so a post need not wait for the replica.
        case .messages(let room): return try await post(request, to: room, by: caller(catchingUp: false))
        case .message(let room, let id): return try await deleteMessage(id, in: room, for: request, by: caller())
        case .readMark(let room): return try await markRead(request, in: room, by: caller())
        case .search: return try await search(request, by: caller())
        case .events(let room): return try await events(in: room, for: request, by: caller())
        case .allEvents: return try await allEvents(for: request, by: caller())

        case .rooms where isReading: return try await rooms(seenBy: caller())
        case .rooms: return try await createRoom(request, by: caller())
        case .room(let id) where isReading: return .json(try await room(id, seenBy: caller()).json)
        case .room(let id): return try await deleteRoom(id, by: caller())
        case .direct(let chatter): return try await directRoom(with: chatter, for: caller())
        case .members(let id): return .json(try await room(id, seenBy: caller()).chattersJSON)
        case .member(let room, let id) where method == .put: return try await add(id, to: room, by: caller())
        case .member(let room, let id): return try await remove(id, from: room, by: caller())

        case .users where isReading: return try await accounts(for: caller())
        case .users: return try await signUp(request, from: client)
        case .account where isReading: return try await account(of: caller())
        case .account where method == .put: return try await signIn(request, from: client)
        case .account: return try await signOut(request, from: client, by: caller())
        case .password: return try await changePassword(request, from: client, by: caller())
        case .accountReset: return try await resetPassword(request, from: client)

        case .invitations where isReading: return try await invitations(for: caller())
        case .invitations: return try await invite(request, from: client, by: caller())
        case .invitation(let id): return try await revokeInvitation(id, by: caller())
        case .user(let id): return try await removeAccount(id, by: caller())
        case .administrator(let id): return try await setAdmin(method == .put, for: id, by: caller())
        case .reset(let id): return try await issueReset(request, for: id, from: client, by: caller())

        case .device(let token): return try await setDevice(token, isRegistered: method == .put, by: caller())
        case .subscriptions: return try await subscribe(request, by: caller())
        case .subscription(let id): return try await unsubscribe(id, by: caller())

        case .server:
            let facts: FerryJSONValue = ["signup": .string(signUpPolicy(for: request).rawValue)]
            return .json(facts.adding(["web_push_key": notifier?.webPush.map { .string($0.publicKey) }]))
        case .health:
            try await store.checkHealth()
            return .json(["status": "ok"])
        case .description: return .api(200, OpenAPI.document)
        }
    }

    /// Whether the password or session of a long-running request is still valid.
    func isStillSignedIn(_ caller: Caller) async throws -> Bool {
        if store.replica.isFresh(caller) { return true }
        guard let tokenHash = caller.sessionTokenHash else { return try await passwords.renew(caller) != nil }
        return try await store.replica.session(tokenHash: tokenHash) != nil
    }

    /// A password takes precedence over a cookie, which a client may send unintentionally.
    private func authenticate(_ request: ServerRequest, from client: Client, isReading: Bool) async throws -> Caller {
        if let authorization = request.authorization {
            return try await passwords.caller(authorization: authorization, from: client)
        }
        guard let tokenHash = SessionCookie.tokenHash(in: request.headers),
            let caller = try await store.replica.session(tokenHash: tokenHash)
        else { throw Problem.notSignedIn }
        guard isReading || ForgeryGuard.isFromWebApp(request.headers) else {
            // A program that sends its password only when challenged has a cookie by now, so it needs a 401.
            if !request.headers.contains("origin"), !request.headers.contains("sec-fetch-site") {
                throw Problem(401, "A change needs a password, or the cookie with X-Requested-With: ChatCave")
            }
            throw Problem(403, "A change made with the cookie needs the header X-Requested-With: ChatCave")
        }
        return caller
    }

    /// Returns the caller that `authenticate` would find for a read request, if that is possible without waiting.
    private func rememberedCaller(of request: ServerRequest, from client: Client) -> Caller? {
        if let authorization = request.authorization {
            return passwords.rememberedCaller(authorization: authorization, from: client)
        }
        return SessionCookie.tokenHash(in: request.headers).flatMap(store.replica.heldSession)
    }
}
