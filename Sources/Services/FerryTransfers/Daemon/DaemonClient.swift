import Ferry
import FoundationEssentials
import Glibc

/// Makes calls to a state folder's daemon, and starts the daemon if it is not running.
package struct DaemonClient: Sendable {
    /// Longer than a daemon takes to start, or to exit after it stops answering.
    private static let timeout: Duration = .seconds(30)
    private static let pause: Duration = .milliseconds(10)
    /// More than one, because a new daemon exits if another holds the lock, and that one may be shutting down.
    private static let maximumStarts: Int = 5

    private let folder: StateFolder
    private let executable: URL?
    private let session: FerrySession

    /// - Parameter executable: Nil for the `ferry` beside this program, or else on `PATH`.
    package init(in folder: StateFolder, executable: URL?) {
        var configuration = FerrySession.Configuration()
        configuration.unixSocketPath = folder.socketPath
        configuration.proxies = .direct
        configuration.cache = nil
        configuration.cookieJar = nil
        // Each long poll holds a connection.
        configuration.maximumConnectionsPerHost = 4096
        self.folder = folder
        self.executable = executable
        session = FerrySession(configuration: configuration)
    }

    /// Stops the daemon, if one is running, and returns once it has closed its journals.
    ///
    /// - Parameter report: Called for each transfer that the daemon has to wait for.
    package func stop(report: (String) -> Void) async throws {
        var (deadline, known): (Uptime, Set<String>) = (Uptime.now.after(Self.timeout), [])
        while try await isRunning {
            guard .now < deadline else { throw FerryError(.daemonUnavailable, "The daemon did not stop in time") }
            let response: FerryResponse<Data>? = try? await post(Data(), to: Daemon.stopPath, timeout: .seconds(5))
            let awaited: [Record] = response.flatMap { try? Self.reply(in: $0) }?.transfers ?? []
            for record in awaited where known.insert(record.id).inserted { report(Daemon.waitNotice(for: record)) }
            if !awaited.isEmpty { deadline = Uptime.now.after(Self.timeout) }
            try await Task.sleep(for: awaited.isEmpty ? Self.pause : Self.pause * 20)
        }
    }

    func perform(_ call: Call, in identifier: String) async throws -> Reply {
        let body: Data = try Coding.encode(call)
        var (program, starts, deadline): (Program?, Int, Uptime?) = (nil, 0, nil)
        while true {
            do {
                let response: FerryResponse<Data> = try await post(body, to: Daemon.sessionsPath + identifier)
                if response.status != 503 { return try Self.reply(in: response) }
            } catch let error as FerryError where Self.isDeparture(error) {
                guard call.isRepeatable || !error.mayHaveReachedServer else {
                    throw FerryError(.daemonUnavailable, "The daemon ended before it had answered", cause: error)
                }
            }
            deadline = deadline ?? Uptime.now.after(Self.timeout)
            guard .now < deadline ?? .never else {
                throw FerryError(.daemonUnavailable, "The daemon did not answer in time")
            }
            if program?.ending.isSettled != false, try await !isRunning {
                guard starts < Self.maximumStarts else { throw try await startFailure() }
                program = try await start()
                starts = starts + 1
            }
            try await Task.sleep(for: Self.pause)
        }
    }

    private static func reply(in response: FerryResponse<Data>) throws -> Reply {
        let reply: Reply = try Coding.decode(
            response.body, or: FerryError(.daemonIncompatible, "The daemon's reply cannot be read"))
        guard let error = reply.error?.error else { return reply }
        guard error.code == .daemonIncompatible else { throw error }
        throw FerryError(.daemonIncompatible, "\(error.message). Run 'ferry daemon stop', and try again")
    }

    private static func isDeparture(_ error: FerryError) -> Bool {
        [.cannotConnect, .connectionLost, .truncatedBody, .requestRefused].contains(error.code)
    }

    private var isRunning: Bool {
        get async throws { try await BlockingPool.disk.runAbandonably { FileLock.isHeld(folder.lockPath) } }
    }

    private func post(_ body: Data, to path: String, timeout: Duration? = nil) async throws -> FerryResponse<Data> {
        guard let url = URL(string: "http://localhost" + path) else {
            throw FerryError(.invalidURL, "The session identifier is not valid")
        }
        var request = FerryRequest(
            url: url, method: .post, body: .data(body, mediaType: "application/json"))
        request.timeouts.total = timeout
        return try await session.data(for: request)
    }

    private func start() async throws -> Program {
        let program: String = try await BlockingPool.disk.runAbandonably {
            if let executable { return try executable.filePath(or: .daemonUnavailable) }
            let beside: String = URL(filePath: "/proc/self/exe").resolvingSymlinksInPath().deletingLastPathComponent()
                .appending(component: "ferry").path(percentEncoded: false)
            return access(beside, X_OK) == 0 ? beside : "ferry"
        }
        return try await Program.start([program, "daemon", "--state-dir", folder.path], log: folder.logPath)
    }

    private func startFailure() async throws -> FerryError {
        let log: Data? = try await BlockingPool.disk.runAbandonably {
            try? OpenFile(reading: folder.logPath).read(upTo: 4096)
        }
        let line: Substring? = log.flatMap { String(decoding: $0, as: UTF8.self).split(separator: "\n").first }
        return FerryError(
            .daemonUnavailable,
            "The daemon exited right after it started" + (line.map { ": \(String($0).printable)" } ?? ""))
    }
}

/// The app's proxy for a background session that runs in the daemon.
struct RemoteSession: TransferService {
    let identifier: String
    let daemon: DaemonClient

    func perform(_ call: Call) async throws -> Reply { try await daemon.perform(call, in: identifier) }
}
