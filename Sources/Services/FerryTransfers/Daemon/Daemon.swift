import Ferry
import FerryServer
import FerrySockets
import Glibc

/// Runs every background session in a state folder, and answers their apps on a Unix socket.
package actor Daemon {
    /// The path prefix for calls in this protocol version. The session's identifier follows it.
    static let sessionsPath: String = "/v2/sessions/"
    /// The same in every version, so that any client can stop any daemon.
    static let stopPath: String = "/stop"

    private let folder: StateFolder
    private let report: @Sendable (String) -> Void
    private let stopRequest = Promise<Void>()
    private var engines: [String: Task<Engine, any Error>] = [:]
    private var callCount: Int = 0
    private var lastUse: Uptime = .now
    /// Set by a stop request or at shutdown. The daemon still answers calls while it waits for a request that cannot be
    /// repeated.
    private var isHalted: Bool = false
    private var isStopping: Bool = false

    /// - Parameter report: Receives the messages that are not sent to any client.
    package init(in folder: StateFolder, report: @escaping @Sendable (String) -> Void) {
        self.folder = folder
        self.report = report
    }

    /// Serves until it is told to stop, its task is cancelled, or it has had nothing to do for `idleLimit`.
    ///
    /// - Returns: False, immediately, if another daemon is already serving the folder.
    package func run(idleLimit: Duration?) async throws -> Bool {
        let folder: StateFolder = folder
        guard let lock = try await BlockingPool.disk.run({ try FileLock(folder.lockPath) }) else { return false }
        defer { lock.release() }
        // Only the lock holder listens, so any existing socket was left by a daemon that died.
        _ = try await BlockingPool.disk.run { unlink(folder.socketPath) }
        let server: HTTPServer = try await HTTPServer(at: .unix(path: folder.socketPath), configuration: Self.rules) {
            await self.respond(to: $0)
        }
        let identifiers: [String] = try await BlockingPool.disk.run {
            chmod(folder.socketPath, 0o600)
            return folder.identifiers
        }
        for identifier in identifiers {
            do { _ = try await engine(for: identifier) } catch { report("\(error)") }
        }
        let watchman: Task<Void, any Error>? = idleLimit.map { limit in Task { try await stopWhenIdle(for: limit) } }
        try? await stopRequest.value()
        watchman?.cancel()
        // Shut down in a new task, because this one may have been cancelled.
        await Task { await shutDown(server) }.value
        return true
    }

    private static var rules: ServerConfiguration {
        var rules = ServerConfiguration()
        rules.maximumBodyBytes = 256 << 20
        rules.onConnect = { _, socket in socket.stream.socket.peerUser == geteuid() ? .keepServing : .close }
        return rules
    }

    private func shutDown(_ server: HTTPServer) async {
        for record in await halt() { report(Self.waitNotice(for: record)) }
        for opening in engines.values { try? await opening.value.drain() }
        isStopping = true
        for opening in engines.values { try? await opening.value.close() }
        await server.shutDown(grace: .seconds(1))
    }

    /// Halts every engine, and returns the transfers that must finish before the daemon can exit.
    private func halt() async -> [Record] {
        isHalted = true
        var awaited: [Record] = []
        for opening in engines.values { awaited += (try? await opening.value.halt()) ?? [] }
        return awaited
    }

    static func waitNotice(for record: Record) -> String {
        "Waiting for transfer \(record.id) to end, as it cannot be sent again. Use 'ferry transfers cancel' to abort"
    }

    private func stopWhenIdle(for limit: Duration) async throws {
        while true {
            try await Task.sleep(for: max(min(limit / 4, .seconds(15)), .milliseconds(10)))
            for opening in engines.values where (try? await opening.value.isIdle) == false { lastUse = .now }
            guard callCount == 0, .now - lastUse >= limit else { continue }
            isStopping = true
            return stopRequest.settle(.success(()))
        }
    }

    private func respond(to request: ServerRequest) async -> ServerResponse {
        callCount += 1
        defer {
            callCount = callCount - 1
            lastUse = .now
        }
        var (status, reply): (FerryStatus, Reply) = (200, Reply())
        do {
            reply = try await answer(request)
        } catch {
            let error: FerryError =
                error as? FerryError ?? FerryError(.daemonUnavailable, "The call to the daemon was interrupted")
            status = error.code == .sessionInvalidated ? 503 : 400
            reply.error = StoredError(error)
        }
        guard let body = try? Coding.encode(reply) else { return ServerResponse(status: 500) }
        return ServerResponse(status: status, body: .data(body, mediaType: "application/json"))
    }

    private func answer(_ request: ServerRequest) async throws -> Reply {
        if request.method == .post, request.path == Self.stopPath {
            stopRequest.settle(.success(()))
            return Reply(transfers: await halt())
        }
        let mismatch = FerryError(
            .daemonIncompatible, "The daemon is Ferry \(FerrySession.version), and knows only version 2 of the protocol"
        )
        guard request.method == .post, request.path.hasPrefix(Self.sessionsPath) else { throw mismatch }
        let identifier: String = try StateFolder.checked(String(request.path.dropFirst(Self.sessionsPath.count)))
        let call: Call = try Coding.decode(try await request.body.collect(upTo: .max), or: mismatch)
        return try await engine(for: identifier).perform(call)
    }

    /// A journal that could not be opened is tried again at the next call.
    private func engine(for identifier: String) async throws -> Engine {
        guard !isStopping else { throw FerryError(.sessionInvalidated, "The daemon is stopping") }
        if let opening = engines[identifier] { return try await opening.value }
        let path: String = folder.journalPath(of: identifier)
        let opening: Task<Engine, any Error> = Task {
            let engine: Engine = try await Engine.open(path, identifier: identifier)
            if isHalted { await engine.halt() }
            return engine
        }
        engines[identifier] = opening
        do {
            return try await opening.value
        } catch {
            engines[identifier] = nil
            throw error
        }
    }
}
