import FerryClient
import FerryCore
import FerryPlatform

/// The fixed settings of one download. It also opens and closes the partial file.
final class DownloadJob: Sendable {
    enum Goal: Sendable {
        case file(URL)
        case folder(URL)
        case resuming(FerryResumeData)
    }

    /// What the disk held at the start.
    struct Start: Sendable {
        let part: PartialFile
        /// Nil unless the saved bytes belong to this download.
        var file: FileIdentity?
        var stamp: VersionStamp?
        /// The file at the destination, if the download should resume from it.
        var prefix: ExistingPrefix?
        var ticket: DownloadTicket
        /// The name of the file that `stamp` describes.
        let likelyName: String?
    }

    /// Keeps a journal's record small.
    private static let maximumURLBytes: Int = 4096

    let options: FerryDownloadOptions
    let load: LoadControl
    let request: FerryRequest
    let source: String
    let retryPolicy: FerryRetryPolicy
    /// Whether the bytes are saved still encoded, and are decoded afterwards if only the decoded form matches the
    /// digest.
    let decodesByDigest: Bool
    private let session: FerrySession
    private let place: DownloadPlace
    private let destination: URL
    private let resumedID: String?

    init(_ goal: Goal, options: FerryDownloadOptions, session: FerrySession, load: LoadControl) throws {
        var (options, request): (FerryDownloadOptions, FerryRequest) = (options, load.originalRequest)
        let source: String = request.url.sourceFingerprint
        switch goal {
        case .file(let url):
            place = try .init(file: url, isResumable: options.isResumable)
            destination = url
            resumedID = nil
        case .folder(let url):
            place = try DownloadPlace(folder: url, source: source, isResumable: options.isResumable)
            destination = url
            resumedID = nil
        case .resuming(let data):
            place = data.place
            destination = data.destination
            resumedID = data.ticket.id
            options.isResumable = true
            options.sha256 = options.sha256 ?? data.ticket.sha256
            options.expectedMediaType = options.expectedMediaType ?? data.ticket.mediaType
        }
        try options.validate()
        // A body that is compressed in transit could be neither resumed nor split.
        if !session.configuration.headers.contains("accept-encoding") {
            request.headers.addMissing(from: ["Accept-Encoding": "identity"])
        }
        request.bypassesCache = true
        decodesByDigest =
            options.sha256 != nil && request.decompressesResponse == nil && session.configuration.decompressesResponses
        // The download retries as a whole, so its requests must not do so as well.
        self.source = source
        retryPolicy = request.retryPolicy ?? session.configuration.retryPolicy
        request.retryPolicy = .never
        request.load = load
        self.options = options
        self.session = session
        self.load = load
        self.request = request
    }

    /// Whether the request can be repeated with a `Range` header.
    var allowsRanges: Bool { request.method == .get && request.body == nil && !request.headers.contains("range") }

    /// The name to look for in the folder before the server has suggested one.
    private var likelyName: String? {
        guard let entry = options.listEntry else { return FileName.suggested(disposition: nil, url: request.url) }
        return entry.likelyName
    }

    /// Whether a file that is already there makes the download fail.
    var refusesExistingFile: Bool {
        place.isFolder ? ![.replace, .keepBoth].contains(options.existingFile) : !options.replacesDestination
    }

    func makeSlot() -> ConnectionSlot { ConnectionSlot(for: request, in: session, connections: options.connections) }

    /// Throws `fileExists` if the file's path is known by now and must not be replaced. It blocks.
    func checkDestination(at site: DownloadSite, suggestion: String) throws {
        guard refusesExistingFile, !site.isDevice else { return }
        let name: String? = options.listEntry == nil ? suggestion : options.listEntry?.claimedName
        if let path = site.file ?? name.map({ site.folder + $0 }), fileStatus(at: path) != nil {
            throw FerryError.fileExists(path)
        }
    }

    func run() async throws -> FerryResponse<URL> {
        // Open the file first, so that an unwritable folder fails before any request is sent.
        let start: Start = try await withinAttemptTimeout { try await self.open() }
        do {
            var download = Download(self, from: start)
            let (response, outcome): (FerryResponse<Void>, PartialFile.Outcome) = try await download.finish()
            var result: FerryResponse<URL> = response.replacingBody(
                with: place.isFolder
                    ? destination.appending(component: outcome.name, directoryHint: .notDirectory) : destination)
            if outcome.isUnchanged { result.attachments[UnchangedFile.self] = UnchangedFile() }
            return result
        } catch {
            // In a list, bytes may have come before the name was known to be taken.
            let isSkipped: Bool = options.listEntry != nil && FerryError.Code.fileExists ~= error
            let keeps: Bool =
                !isSkipped && (options.isResumable || load.keepsPartialResult)
            let kept: FerryResumeData? = try? await BlockingPool.disk.run { start.part.close(keeping: keeps) }
            // Do not return resume data for a partial file that another URL left there.
            guard let kept, kept.ticket.id == start.ticket.id else { throw error }
            load.withAttachments { $0[FerryResumeData.self] = kept }
            guard var error = error as? FerryError else { throw error }
            error.attachments[FerryResumeData.self] = kept
            throw error
        }
    }

    func withinAttemptTimeout<Value: Sendable>(_ work: @escaping @Sendable () async throws -> Value) async throws
        -> Value
    {
        guard let limit = options.attemptTimeout else { return try await work() }
        return try await AttemptTimeout(limit: limit).run(work)
    }

    func fetch(for site: DownloadSite, on slot: ConnectionSlot, _ addFields: (inout FerryHeaders) -> Void) async throws
        -> FerryResponse<FerryBody>
    {
        var request: FerryRequest = request
        // What has gone into a pipe cannot be decoded afterwards.
        request.markAsSavedFile(
            at: place.isFolder ? nil : place.path, keepingEveryCoding: decodesByDigest && !site.isDevice)
        request.isSavedToDisk = !site.isDevice && options.rateLimit == nil
        request.gate = slot
        addFields(&request.headers)
        return try await session.fetch(request, for: load)
    }

    /// Waits until a retry is due. Returns false if the policy does not approve it.
    func wait(for retry: FerryRetry) async throws -> Bool {
        guard try await retryPolicy.approves(retry) else { return false }
        try await load.interruptibly { [session] in try await session.configuration.clock.sleep(for: retry.delay) }
        load.noteRetry(of: request, after: retry.delay)
        return true
    }

    private func open() async throws -> Start {
        try Task.checkCancellation()
        try await load.checkpoint()
        let (site, opened): (DownloadSite, Start?) = try await BlockingPool.disk.run { [self] in
            let site = try DownloadSite(place)
            return (site, site.isDevice ? nil : try start(at: site))
        }
        if let opened { return opened }
        return try await site.perform(for: load) { try self.start(at: site) }
    }

    private func start(at site: DownloadSite) throws -> Start {
        let url: URL = request.url.absoluteURL
        let isPlain: Bool = url.user() == nil && url.password() == nil && url.query() == nil
        let ticket = DownloadTicket(
            id: resumedID ?? randomFingerprint(),
            url: isPlain && url.absoluteString.utf8.count <= Self.maximumURLBytes
                ? url.withoutSecrets?.absoluteString : nil,
            sha256: options.digest?.value.hexDigits, mediaType: options.expectedMediaType)
        let part = try PartialFile(at: site, keepsProgress: options.isResumable, umask: options.umask)
        var start = Start(part: part, ticket: ticket, likelyName: likelyName)
        if options.replacesOnlyIfChanged, allowsRanges, options.sha256 == nil,
            site.file != nil || start.likelyName != nil
        {
            start.stamp = VersionStamp(of: site.file ?? site.folder + (start.likelyName ?? ""), source: source)
        }
        if options.continuesDestination, allowsRanges, start.stamp == nil, let path = site.file {
            start.prefix = try ExistingPrefix(at: path)
        }

        // Two URLs can have the same validator for different files, so only the caller or a digest can link them.
        guard allowsRanges, let record = start.part.keeper?.record, options.accepts(mediaType: record.file.mediaType),
            record.source == source || record.ticket.id == resumedID
                || (ticket.sha256 != nil && record.ticket.sha256 == ticket.sha256)
        else { return start }
        // Bytes that were joined because a digest would verify them cannot be trusted without that digest.
        guard record.ticket.sha256 == nil || record.ticket.sha256 == ticket.sha256 else { return start }
        start.ticket.id = record.ticket.id
        var file: FileIdentity = record.file
        if record.source != source { file.resource = nil }
        start.file = file
        start.prefix = nil
        start.part.keeper?.amend { record in
            record.ticket = start.ticket
            record.source = source
            record.file = file
            record.queue = options.queueJournal ?? record.queue
        }
        return start
    }
}

extension DownloadSite {
    /// Runs disk work. Work on a file is always awaited, so that no write lands after its lock is released. Work on a
    /// pipe can be abandoned, because it may never finish.
    func perform<Value: Sendable>(
        for load: LoadControl, _ work: @escaping @Sendable () throws -> Value
    ) async throws -> Value {
        if isDevice { return try await BlockingPool.disk.runAbandonably(for: load, work) }
        try Task.checkCancellation()
        try await load.checkpoint()
        return try await BlockingPool.disk.run(work)
    }
}
