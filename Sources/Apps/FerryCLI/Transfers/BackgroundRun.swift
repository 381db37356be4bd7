import Ferry
import FerryTransfers
import FoundationEssentials

extension Flag {
    static let priority = Flag(
        "priority", value: .text("N"), help: "Priority of a background transfer; higher starts first (0)")
}

/// One run of `ferry download` or `ferry upload` that hands its work to the daemon.
struct BackgroundRun {
    static let flags = FlagGroup(
        "Background", [.background, .discretionary, .priority, .transferSession, .stateDirectory])

    /// The flags that a stored transfer honours. Any other is refused, so that none is ever silently dropped.
    private static let honoured: [Flag] =
        [
            flags, DownloadItem.flags, FerryDownloadOptions.flags, RequestOptions.flags, TrustOptions.flags,
            RetryOptions.flags, NetworkOptions.flags, AddressOptions.flags, IgnoredOptions.flags,
        ]
        .flatMap(\.flags).filter {
            ![.parallelMax, .removeOnError, .pathAsIs, .retryAllErrors, .localAddress].contains($0)
        }
        + [
            .location, .follow, .maxRedirects, .protocols, .redirectProtocols, .limitRate, .maxTime, .connectTimeout,
            .idleTimeout, .caCertificate, .caPath, .insecure, .user, .basic, .digest, .anyAuth, .bearer, .proxy,
            .socks5,
            .tus, .metadata, .chunkSize, .socks5Hostname, .proxyUser, .noProxy, .silent, .showError, .progressMeter,
            .progressBar,
        ]

    private let arguments: Arguments
    private let loader: Loader

    /// Nil if the work is for the foreground.
    init?(_ arguments: Arguments) async throws {
        guard arguments.isForBackground else {
            guard let use = arguments.uses(of: .priority, .transferSession, .stateDirectory).first else { return nil }
            throw Failure.usage("\(use.flag.spelling) is for a background transfer", advice: "Add --background")
        }
        for use in arguments.uses where !Self.honoured.contains(use.flag) {
            throw Self.refusal(of: use.isNegated ? use.flag.negation ?? "" : use.flag.spelling)
        }
        self.arguments = arguments
        // Remove `--limit-rate`, since the download options enforce it.
        loader = try await Loader(arguments.removing(.limitRate))
        guard loader.session.configuration.hopMiddleware.isEmpty else { throw Self.refusal(of: "Removing a header") }
        guard !arguments.referer.followsRedirects else { throw Self.refusal(of: "--referer with ';auto'") }
        guard loader.session.configuration.redirectPolicy.hook == nil else {
            throw Self.refusal(of: "--proto or --proto-redir without both http and https")
        }
    }

    func download() async throws {
        guard arguments[.resume] else { throw Self.refusal(of: "--no-resume") }
        let (options, list): (FerryDownloadOptions, DownloadItem.List) = (
            try FerryDownloadOptions(arguments), try await DownloadItem.list(arguments)
        )
        var transfers: [FerryTransferRequest] = []
        let folder: String? = list.items.first(where: \.isFolder).map { URL(typedPath: $0.path).canonicalPath }
        for item in list.items {
            let place = URL(typedPath: item.path)
            do {
                _ = try item.prepareDestination(arguments)
            } catch FerryError.Code.fileExists where arguments[.skipExisting] {
                // The queue must know of a file that a server's name could be mistaken for. It skips the file itself.
                guard place.deletingLastPathComponent().canonicalPath == folder else { continue }
            }
            let request: FerryRequest = try loader.request(for: item.url)
            var transfer: FerryTransferRequest =
                item.isFolder ? .download(for: request, into: place) : .download(for: request, to: place)
            transfer.options = options
            transfers.append(transfer)
        }
        try await add(transfers)
        if let status = list.failure { throw Failure(quietly: status) }
    }

    func upload(_ path: String, to url: URL, options: FerryUploadOptions) async throws {
        if arguments[.tus], !arguments[.resume] { throw Self.refusal(of: "--no-resume with --tus") }
        if let use = arguments.uses(of: .limitRate, .continueAt).first { throw Self.refusal(of: use.flag.spelling) }
        guard path != "-" else { throw Self.refusal(of: "Standard input") }
        // Check this now, since the daemon would discover it only after this command has returned.
        guard try OpenFile(reading: path).knownLength() != nil else { throw Self.refusal(of: "A pipe or device") }
        var transfer: FerryTransferRequest = .upload(
            for: try loader.request(for: url, method: .put), fromFile: URL(typedPath: path))
        transfer.uploadOptions = options
        try await add([transfer])
    }

    private func add(_ transfers: [FerryTransferRequest]) async throws {
        let settings: FerrySession.Configuration = loader.session.configuration
        let priority: Int = try arguments.integer(.priority, in: -1000...1000) ?? 0
        var retries: FerryRetryPolicy = arguments[.retryDelay] ? settings.retryPolicy : .transfers
        retries.limit = try arguments.integer(.retry) ?? FerryRetryPolicy.transfers.limit
        retries.hook = nil
        retries.errorCodes.insert(.totalTimedOut)
        retries.timeLimit = settings.retryPolicy.timeLimit
        let timeouts = FerryTimeouts(
            connect: settings.timeouts.connect ?? FerryTimeouts.never,
            idle: settings.timeouts.idle ?? FerryTimeouts.never,
            total: settings.timeouts.total)
        let complete: [FerryTransferRequest] = transfers.map {
            var transfer: FerryTransferRequest = $0
            transfer.request.timeouts = timeouts
            transfer.request.retryPolicy = retries
            transfer.request.redirectPolicy = settings.redirectPolicy
            transfer.request.networkPolicy = settings.networkPolicy
            transfer.tls = settings.tls
            transfer.proxies = settings.proxies
            transfer.priority = priority
            transfer.hostOverrides = settings.hostOverrides
            transfer.addressFamily = settings.addressFamily
            transfer.isDiscretionary = arguments[.discretionary]
            // In an app's session, the app is notified of these transfers as it is of its own.
            transfer.leavesCompletions = arguments[.transferSession]
            return transfer
        }
        for id in try await FerryTransferQueue(arguments).add(complete) { try Output.standard.writeLine(id) }
    }

    private static func refusal(of what: String) -> Failure {
        .usage("\(what) cannot be used for a background transfer", advice: "Remove it, or run without --background")
    }
}
