import FerryCore
import FerryJSON
import FerrySQLite
import FerryServer
import FerrySockets
import FoundationEssentials

/// Answers requests: finds the route, establishes who is calling, and turns refusals into problems.
@LoopActor
final class API {
    private static let databaseFaults: [FerryError.Code] = [.databaseFailed, .databaseTooNew, .diskFull]

    let store: Store
    let passwords: Passwords
    let notifier: AwayNotifier?

    private let log: ServerLog
    private let isBehindProxy: Bool
    /// Whether it is meant for this machine alone, and no certificate vouches for its name.
    private let isLocal: Bool
    private let logsRequests: Bool

    init(store: Store, log: ServerLog, settings: ChatServer.Settings) {
        (self.store, self.log) = (store, log)
        (isBehindProxy, logsRequests) = (settings.isBehindProxy, settings.logsRequests)
        let isLoopback: Bool = if case .ip(let host, _) = settings.address { host.isLoopback } else { false }
        isLocal = isLoopback && !settings.isBehindProxy && settings.identity == nil
        passwords = Passwords(store: store, cost: settings.passwordCost)
        notifier = settings.pushProvider.map { AwayNotifier(provider: $0, store: store, log: log) }
    }

    func respond(to request: ServerRequest) async throws -> ServerResponse {
        let start: Uptime = .now
        let client: Client = Client(of: request, isBehindProxy: isBehindProxy)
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
            let doubt: String = request.method.isSafe ? "" : ", so the change may or may not have been made"
            response = Problem(503, "The database is unavailable\(doubt)", headers: ["Retry-After": "1"]).response
        } catch let error as FerryError where error.code == .systemLimitReached {
            log.note("\(error)")
            response = Problem(503, error.message, headers: ["Retry-After": "5"]).response
        }
        if logsRequests { log.record(request, from: client, by: caller, status: response.status, since: start) }
        return response
    }

    /// Answers a poll for which memory has all that is needed. Anything else, and any refusal, is left to `respond`.
    func quickAnswer(to request: ServerRequest) -> (headers: FerryHeaders, body: Data)? {
        guard request.method == .get, store.replica.isCurrent,
            case .messages(let id)? = request.withPathAndQuery({ path, _ in Route(path: path) })
        else { return nil }
        let start: Uptime = .now
        let client: Client = Client(of: request, isBehindProxy: isBehindProxy)
        guard let caller = rememberedCaller(of: request, from: client),
            let answer = heldMessages(in: id, for: request, by: caller)
        else { return nil }
        if logsRequests { log.record(request, from: client, by: caller, status: 200, since: start) }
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
            if isLocal { try ForgeryGuard.checkLocalName(request.headers) }
        }

        switch route {
        case .users: return try await signUp(request, from: client)
        case .account where method == .put: return try await signIn(request, from: client)
        case .health: return try await health()
        case .description: return .api(200, OpenAPI.document)
        default: break
        }
        let caller: Caller = try await authenticate(request, from: client, isReading: isReading)
        known = caller
        switch route {
        case .messages(let room) where isReading: return try await messages(in: room, for: request, by: caller)
        case .messages(let room): return try await post(request, to: room, by: caller)
        case .events(let room): return try await events(in: room, for: request, by: caller)
        case .rooms: return isReading ? try await rooms() : try await createRoom(request, by: caller)
        case .room(let id) where isReading: return .json(try await store.reader.run { try $0.room(id).json })
        case .room(let id): return try await deleteRoom(id, by: caller)
        case .members(let id): return .json(try await store.reader.run { try $0.room(id).chattersJSON })
        case .member(let room, let chatter):
            return try await move(chatter, room: room, joins: method == .put, by: caller)
        case .device(let token): return try await setDevice(token, isRegistered: method == .put, by: caller)
        case .account, .users, .health, .description:
            return isReading ? .json(caller.chatter.json) : try await signOut(request, from: client, by: caller)
        }
    }

    /// A password comes before a cookie, which a client may carry without meaning to.
    private func authenticate(_ request: ServerRequest, from client: Client, isReading: Bool) async throws -> Caller {
        if let authorization = request.authorization {
            return Caller(
                chatter: try await passwords.chatter(authorization: authorization, from: client), session: nil)
        }
        guard let tokenHash = SessionCookie.tokenHash(in: request.headers) else { throw Problem.notSignedIn }
        try await store.replica.catchUp()
        guard let session = try await store.replica.session(tokenHash: tokenHash) else { throw Problem.notSignedIn }
        guard isReading || ForgeryGuard.isFromWebApp(request.headers) else {
            // A program that sends its password only when asked has a cookie by now, and must be asked.
            if !request.headers.contains("origin"), !request.headers.contains("sec-fetch-site") {
                throw Problem(401, "A change needs a password, or the cookie with X-Requested-With: ChatCave")
            }
            throw Problem(403, "A change made with the cookie needs the header X-Requested-With: ChatCave")
        }
        return Caller(chatter: session.chatter, session: session)
    }

    /// Whom `authenticate` would find for a reading request, if that takes no waiting.
    private func rememberedCaller(of request: ServerRequest, from client: Client) -> Caller? {
        if let authorization = request.authorization {
            return passwords.rememberedChatter(authorization: authorization, from: client)
                .map { Caller(chatter: $0, session: nil) }
        }
        guard let tokenHash = SessionCookie.tokenHash(in: request.headers) else { return nil }
        return store.replica.heldSession(tokenHash: tokenHash).map { Caller(chatter: $0.chatter, session: $0) }
    }

    private func health() async throws -> ServerResponse {
        store.replica.noteChange()
        try await store.replica.catchUp()
        return .json(["status": "ok"])
    }
}
