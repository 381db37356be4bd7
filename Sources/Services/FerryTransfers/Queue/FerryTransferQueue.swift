import Ferry
import FerrySQLite
import FoundationEssentials

/// A persistent queue of downloads and uploads.
///
/// ```swift
/// let queue = try await FerryTransferQueue.background(identifier: "com.example.podcasts")
/// try await queue.add(.download(from: url, to: file))
/// // Now, or at the next launch:
/// for try await completion in queue.completions {
///     library.note(completion.transfer)
///     try await queue.acknowledge(completion)
/// }
/// ```
///
/// A call that changes the queue returns once the change is in the journal. An unknown id throws `transferNotFound`.
public final class FerryTransferQueue: Sendable {
    private static let batchSize: Int = 1000
    private static let progressInterval: Duration = .milliseconds(250)

    private let service: any TransferService

    /// Opens or makes a journal, and runs its transfers in this process until the queue is closed or dropped.
    ///
    /// - Throws: `journalBusy`, `databaseTooNew`, `databaseFailed` or `cannotWriteFile`.
    public convenience init(journal: URL, configuration: Configuration = Configuration()) async throws {
        let settings = try Settings(configuration)
        let path: String = try journal.filePath(or: .cannotWriteFile)
        self.init(try await Engine.open(path, configuration: configuration, settings: settings))
    }

    /// Connects to a session in the daemon, without changing its settings.
    package convenience init(session identifier: String, of daemon: DaemonClient) throws {
        self.init(RemoteSession(identifier: try StateFolder.checked(identifier), daemon: daemon))
    }

    private init(_ service: any TransferService) { self.service = service }

    deinit { if let engine = service as? Engine { Task { await engine.close() } } }

    /// Opens a background session, whose transfers run in the user's daemon and continue after this process exits.
    ///
    /// The daemon is the `ferry` program, which building your package does not build. Where it is not installed or
    /// cannot be started, the same journal is run in this process: see ``isInProcess``.
    ///
    /// - Parameters:
    ///   - identifier: Up to 128 ASCII letters, digits, dots, hyphens and underscores, starting with a letter or digit.
    ///   - configuration: It replaces the settings that the session had.
    /// - Returns: The session, with the transfers that it had before.
    public static func background(
        identifier: String, configuration: Configuration = Configuration()
    ) async throws -> FerryTransferQueue {
        let folder: StateFolder = try await StateFolder.open(configuration.stateFolder)
        let daemon = DaemonClient(in: folder, executable: configuration.daemonExecutable)
        let queue = try FerryTransferQueue(session: identifier, of: daemon)
        do {
            _ = try await queue.service.perform(.configure(settings: try Settings(configuration)))
            return queue
        } catch FerryError.Code.daemonUnavailable {
            let journal = URL(filePath: folder.journalPath(of: identifier))
            return try await FerryTransferQueue(journal: journal, configuration: configuration)
        }
    }

    /// Whether the queue runs in this process. If so, its transfers stop at exit and continue when it is next opened.
    public var isInProcess: Bool { service is Engine }

    /// Stops an in-process queue and unlocks its journal. A daemon's transfers are not affected.
    ///
    /// If a request that is not safe to repeat, such as a POST, is running, this waits until it ends or is cancelled.
    public func close() async { await (service as? Engine)?.close() }

    // MARK: Adding

    /// Adds a transfer, and returns its id.
    @discardableResult
    public func add(_ request: FerryTransferRequest) async throws -> String { try await add([request])[0] }

    /// Adds transfers, and returns their ids. All are validated first, and then stored in transactions of 1,000.
    ///
    /// Downloads into a folder that share a name are numbered in this order, and none replaces another's file.
    ///
    /// A finished download waits for its name only behind earlier ones that are in their first attempt. One that is
    /// paused, not started or waiting for a retry reserves the name at the end of its URL. If its server then suggests
    /// another name, it gets the next free number of that name.
    @discardableResult
    public func add(_ requests: [FerryTransferRequest]) async throws -> [String] {
        let proxies: FerryProxyConfiguration = .environment
        let umask: UInt32? = try await BlockingPool.disk.run { currentUmask() }
        let intoFolders: [FerryTransferRequest] = requests.filter { $0.kind == .downloadIntoFolder }
        let list: String? = intoFolders.isEmpty ? nil : String(UInt64.random(in: .min ... .max), radix: 16)
        let entries: [NewTransfer] = try requests.map {
            try NewTransfer($0, defaultProxies: proxies, list: list, umask: umask)
        }
        for start in stride(from: 0, to: entries.count, by: Self.batchSize) {
            let batch = Array(entries[start...].prefix(Self.batchSize))
            _ = try await service.perform(.add(transfers: batch))
        }
        return entries.map(\.record.id)
    }

    // MARK: Controlling

    /// Stops a transfer until it is resumed. A download keeps its bytes.
    ///
    /// - Throws: `invalidTransferState` if it has ended, or is a request under way that is not safe to repeat.
    public func pause(_ id: String) async throws { _ = try await service.perform(.pause(id: id)) }

    /// Resumes a transfer that is paused, has failed, or is waiting for a credential or a retry.
    ///
    /// Resuming a failed POST sends it again. `credential` replaces the request's credential and `Authorization`
    /// header.
    ///
    /// - Throws: `invalidTransferState` if it has succeeded or been cancelled, or if it failed and its request was
    ///   erased because it may have held a secret.
    public func resume(_ id: String, credential: FerryCredential? = nil) async throws {
        _ = try await service.perform(.resume(id: id, credential: credential.map(StoredCredential.init)))
    }

    /// Ends a transfer, and removes what it had downloaded.
    ///
    /// - Throws: `invalidTransferState` if it has succeeded.
    public func cancel(_ id: String) async throws { _ = try await service.perform(.cancel(id: id)) }

    /// Changes the priority of a transfer, which decides the order in which waiting transfers start.
    public func setPriority(_ priority: Int, of id: String) async throws {
        _ = try await service.perform(.prioritize(id: id, priority: priority))
    }

    // MARK: Watching

    /// Returns the current state of a transfer.
    public func transfer(_ id: String) async throws -> FerryTransfer { try await transfer(id, after: nil) }

    /// Lists all transfers, or those of a group, oldest first. A finished transfer stays listed for a week, or longer
    /// if its completion has not been acknowledged.
    ///
    /// A transfer also stays while others from the same `add` call are unfinished. A failed download's partial file
    /// stays until the transfer is cancelled or no longer listed, or the file is downloaded again.
    public func transfers(inGroup group: String? = nil) async throws -> [FerryTransfer] {
        var all: [FerryTransfer] = []
        while true {
            let page: [Record] =
                try await service.perform(.list(group: group, after: all.last?.record.number ?? 0))
                .transfers ?? []
            if page.isEmpty { return all }
            all += page.map(FerryTransfer.init)
        }
    }

    /// Waits until a transfer ends or needs a credential. Cancelling the calling task does not cancel the transfer.
    @discardableResult
    public func wait(for id: String) async throws -> FerryTransfer {
        var latest: FerryTransfer = try await transfer(id)
        while !latest.state.isFinished, latest.state != .waitingForCredential {
            latest = try await transfer(id, after: latest.state)
        }
        return latest
    }

    /// The progress of a group, or of the whole queue. Its cost does not grow with their size.
    public func progress(ofGroup group: String? = nil) async throws -> FerryTransferProgress {
        let reply: Reply = try await service.perform(.progress(group: group))
        return FerryTransferProgress(reply.tally ?? Tally(), bytesPerSecond: reply.bytesPerSecond ?? 0)
    }

    /// Snapshots of a transfer: one at once, and then four per second up to and including its final state.
    public func updates(of id: String) -> some AsyncSequence<FerryTransfer, any Error> & Sendable {
        Pages<FerryTransfer> { last in
            if last?.state.isFinished == true { return nil }
            if last != nil { try await Task.sleep(for: Self.progressInterval) }
            return [try await self.transfer(id)]
        }
    }

    /// The progress of a group or the whole queue: at once, and then four times a second until all its transfers end.
    public func progressUpdates(ofGroup group: String? = nil)
        -> some AsyncSequence<FerryTransferProgress, any Error> & Sendable
    {
        Pages<FerryTransferProgress> { last in
            if let last, last.finishedCount == last.count { return nil }
            if last != nil { try await Task.sleep(for: Self.progressInterval) }
            return [try await self.progress(ofGroup: group)]
        }
    }

    // MARK: Completions

    /// An endless sequence of the unacknowledged completions, oldest first, followed by new ones.
    public var completions: some AsyncSequence<FerryTransferCompletion, any Error> & Sendable {
        Pages<FerryTransferCompletion> { last in
            try await self.service.perform(.completions(after: last?.id ?? 0)).completions?
                .map(FerryTransferCompletion.init) ?? []
        }
    }

    /// The completions that have not been acknowledged, oldest first. Unlike ``completions``, it waits for no more.
    public func pendingCompletions() async throws -> [FerryTransferCompletion] {
        var all: [FerryTransferCompletion] = []
        while let page = try await service.perform(.pendingCompletions(after: all.last?.id ?? 0)).completions,
            !page.isEmpty
        {
            all += page.map(FerryTransferCompletion.init)
        }
        return all
    }

    /// Marks a completion as handled, so that it is not delivered again.
    public func acknowledge(_ completion: FerryTransferCompletion) async throws {
        _ = try await service.perform(.acknowledge(completion: completion.id))
    }

    /// Returns the transfer. If it is in `state`, this first waits a limited time for that to change.
    package func transfer(_ id: String, after state: FerryTransfer.State?) async throws -> FerryTransfer {
        guard let record = try await service.perform(.get(id: id, after: state)).transfers?.first else {
            throw FerryError.noTransfer(id)
        }
        return FerryTransfer(record: record)
    }
}
