import Ferry
import FoundationEssentials

extension Command {
    static var download: Command {
        Command(
            name: "download", summary: "Download URLs to files, and resume after failures", operands: ["[URL...]"],
            details: [
                """
                A file appears only when it is whole and checked. A transfer that breaks is resumed, up to \
                \(DownloadRun.defaultRetries) times in a row unless --retry says otherwise, and again when the \
                command is rerun.
                """,
                """
                Without -o or -O the server names the file, and its path is printed. If a different file has that \
                name, the new one is saved as 'name (1).ext'. URLs that share a name are numbered in order, and \
                --clobber, --skip-existing and --if-changed apply to each URL's own file.
                """,
            ],
            examples: [
                "ferry download https://example.com/chart.zip",
                "ferry download --connections 8 -o debian.iso https://example.com/debian.iso",
                "ferry download --input-file urls.txt --output-dir charts",
            ],
            flagGroups: [
                DownloadItem.flags, FerryDownloadOptions.flags, FlagGroup("Output", [.writeOut]), BackgroundRun.flags,
            ]
                + DownloadRun.loadOptions.map { $0.flags },
            action: { arguments in
                if let background = try await BackgroundRun(arguments) { return try await background.download() }
                try await DownloadRun(arguments).run()
            })
    }
}

/// One run of `ferry download`.
struct DownloadRun: Sendable {
    static let loadOptions: [any LoadOptions.Type] =
        [ContentOptions.self, ConditionOptions.self] + Loader.commonOptions
    static let defaultRetries: Int = 5

    /// The default number of parallel downloads. It exceeds a host's connection limit, so that the connections stay
    /// busy while files are synced.
    private static let defaultWidth: Int = 16
    /// How far the running downloads and the finished files that wait for their names may together exceed the width.
    /// Each waiting file keeps its descriptors open.
    private static let maximumWaitingCount: Int = 64

    private enum Event {
        /// The file is complete, and is waiting for the earlier URLs to get their file names.
        case waiting(index: Int)
        case ended(index: Int, failure: Failure.Status?)
    }

    private let arguments: Arguments
    private let options: FerryDownloadOptions
    private let list: DownloadItem.List
    private let width: Int
    private let loader: Loader
    private let writeOut: WriteOut?

    init(_ arguments: Arguments) async throws {
        var options = try FerryDownloadOptions(arguments)
        let width: Int? = try arguments.integer(.parallelMax, in: 1...100)
        self.arguments = arguments
        self.width = width ?? Self.defaultWidth
        list = try await DownloadItem.list(arguments)

        writeOut = try await WriteOut(arguments)
        // Remove `--limit-rate`, since the download options enforce it.
        let withRetries: Arguments = Self.addingDefaultRetries(to: arguments.removing(.limitRate))
        loader = try await Loader(withRetries, options: Self.loadOptions) { configuration in
            // Downloads have their own per-host connection limit, unless this setting is changed.
            if width ?? 0 > FerrySession.downloadConnectionsPerHost
                || options.connections > configuration.maximumConnectionsPerHost
            {
                configuration.maximumConnectionsPerHost = max(options.connections, width ?? 0)
            }
            options.attemptTimeout = configuration.timeouts.total.take()
            Self.adapt(&configuration.retryPolicy, to: arguments)
        }
        self.options = options
    }

    func run() async throws {
        var last: (index: Int, status: Failure.Status)?
        let entries: [DownloadList.Entry?] = makeEntries()
        let (events, reporter) = AsyncStream.makeStream(of: Event.self)
        await withDiscardingTaskGroup { group in
            var pending: Range<Int> = list.items.indices
            var loading: Set<Int> = []
            var runningCount: Int = 0
            var iterator: AsyncStream<Event>.Iterator = events.makeAsyncIterator()
            while true {
                while loading.count < width, runningCount < width + Self.maximumWaitingCount, !group.isCancelled,
                    let index = pending.popFirst()
                {
                    loading.insert(index)
                    runningCount += 1
                    group.addTask {
                        var entry: DownloadList.Entry? = entries[index]
                        entry?.onWait = { reporter.yield(.waiting(index: index)) }
                        let failure: Failure.Status? = await attempt(at: index, as: entry)
                        entry?.pass()
                        reporter.yield(.ended(index: index, failure: failure))
                    }
                }
                guard runningCount > 0, let event = await iterator.next() else { return }
                switch event {
                case .waiting(let index):
                    loading.remove(index)
                case .ended(let index, let failure):
                    loading.remove(index)
                    runningCount -= 1
                    guard let failure, !group.isCancelled else { continue }
                    if index > last?.index ?? -1 { last = (index, failure) }
                    if arguments[.failEarly] || [.closedPipe, .usage].contains(failure) { group.cancelAll() }
                }
            }
        }
        try await loader.finish()
        try Task.checkCancellation()
        if let status = last?.status ?? list.failure { throw Failure(quietly: status) }
    }

    /// An entry for each item whose file the server names.
    private func makeEntries() -> [DownloadList.Entry?] {
        let names = DownloadList()
        for item in list.items where !item.isFolder { names.reserve(URL(typedPath: item.path)) }
        let folder = URL(typedPath: arguments.value(.outputDirectory) ?? ".")
        return list.items.map {
            $0.isFolder ? names.add($0.url, into: folder, existingFile: options.existingFile) : nil
        }
    }

    /// Reports a failure, and returns its status.
    private func attempt(at index: Int, as entry: DownloadList.Entry?) async -> Failure.Status? {
        let item: DownloadItem = list.items[index]
        let log = TransferLog(address: item.url.spelling, index: index)
        var options: FerryDownloadOptions = options
        options.listEntry = entry
        var failure: Failure?
        do {
            try await save(item, options: options, log: log)
        } catch {
            failure = self.failure(for: error)
            failure?.report()
        }
        do {
            if !Task.isCancelled { try writeOut?.write(log, failure: failure) }
        } catch {
            Failure(error).report()
            failure = failure ?? Failure(error)
        }
        return failure?.status
    }

    /// Nil for an error which only says that there was nothing to do.
    private func failure(for error: any Error) -> Failure? {
        guard let error = error as? FerryError else {
            return Task.isCancelled ? Failure(quietly: .other) : Failure(error)
        }
        if error.code == .fileExists, arguments[.skipExisting] { return nil }
        if error.response?.status == 304, arguments[.timeCondition] || arguments[.etagCompare] { return nil }
        guard let bytes = error.resumeData?.bytesReceived else {
            return Task.isCancelled ? Failure(quietly: .other) : Failure(error)
        }

        let (status, advice): (Failure.Status, String?) = error.verdict
        let steps: [String?] = [
            error.code == .truncatedBody ? nil : advice, "Run it again to resume from \(ByteCount.text(bytes))",
        ]
        var failure = Failure(
            error.commandDescription, advice: steps.compactMap { $0 }.joined(separator: ". "), status: status)
        failure.details = error.response?.explanation ?? []
        return failure
    }

    private func save(_ listed: DownloadItem, options given: FerryDownloadOptions, log: TransferLog) async throws {
        let request: FerryRequest = try loader.request(for: listed.url)
        let continued: DownloadItem? = try await listed.continuation(
            for: request, in: loader.session, hasDigest: given.sha256 != nil)
        let item: DownloadItem = continued ?? listed
        var options: FerryDownloadOptions = given
        if continued != nil { options.listEntry = nil }
        if !item.isFolder { log.note(path: item.path) }
        let destination: URL = try item.prepareDestination(arguments)
        let response: FerryResponse<URL>
        let showsBar: Bool = arguments.showsProgress && Console.shared.terminal != nil
        if showsBar || writeOut != nil {
            let task: FerryTask<FerryResponse<URL>> =
                item.isFolder
                ? loader.session.downloadTask(for: request, into: destination, options: options)
                : loader.session.downloadTask(for: request, to: destination, options: options)
            log.begin(task)
            task.resume()
            // Start the bar at the first progress report, so that bytes from an earlier run do not count towards its
            // rate.
            for await progress in task.progressUpdates where progress.bytesReceived > 0 { break }
            let label: String = item.isFolder ? FileName.suggested(disposition: nil, url: item.url) : item.path
            response = showsBar ? try await ProgressBars.shared.value(of: task, label: label) : try await task.value
        } else if item.isFolder {
            response = try await loader.session.download(for: request, into: destination, options: options)
        } else {
            response = try await loader.session.download(for: request, to: destination, options: options)
        }
        let path: String = item.isFolder ? arguments.outputPath(of: response.body.lastPathComponent) : item.path
        log.note(response)
        log.note(path: path)
        try arguments.saveEntityTag(of: response)
        guard item.printsPath else { return }
        try Output.standard.writeLine(path)
        try Output.standard.flush()
    }

    static func addingDefaultRetries(to arguments: Arguments) -> Arguments {
        var arguments: Arguments = arguments
        arguments.uses.insert(.init(flag: .retry, bytes: Array("\(defaultRetries)".utf8), position: 0), at: 0)
        return arguments
    }

    static func adapt(_ policy: inout FerryRetryPolicy, to arguments: Arguments) {
        if !arguments[.retryDelay] { policy.initialDelay = .milliseconds(400) }
        // Default retries, made without `--retry`, must not wait silently for hours.
        if !arguments[.retry] { policy.maximumRetryAfter = FerryRetryPolicy.never.maximumRetryAfter }
        let announce: FerryRetryPolicy.Hook? = policy.hook
        policy.hook = { retry in
            if case .failure(let error) = retry.outcome, error.code == .fileExists { return false }
            // A server that has never answered is more likely a mistake than an outage.
            guard arguments[.retry] || retry.request.load?.hasReachedServer != false else { return false }
            guard arguments[.verbose] || Console.shared.terminal != nil else { return true }
            return try await announce?(retry) ?? true
        }
    }
}
