import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// Requests the missing bytes until the file is complete and verified, then moves it into place.
struct Download: Sendable {
    private final class Latest: Sendable {
        let download: Mutex<Download>

        init(_ download: Download) { self.download = Mutex(download) }
    }

    private let job: DownloadJob
    private let part: PartialFile
    private let ticket: DownloadTicket
    private let stamp: VersionStamp?
    private let stampedName: String
    /// The connection slot of the current attempt.
    private var slot: ConnectionSlot
    /// When the first attempt got a connection slot.
    private var firstStart: Uptime?
    /// Identifies the remote file that the saved bytes belong to.
    private var file: FileIdentity?
    /// Whether the next request may resume from the saved bytes.
    private var canResume: Bool
    /// Whether the bytes came from several responses, in which case a digest mismatch may come from joining them.
    private var isJoined: Bool = false
    private var retries: ResumeRetries
    /// How often it has started from the first byte, and how often joined bytes proved wrong. Both counts make it more
    /// conservative, so that no server can keep it in a loop.
    private var (beginnings, contradictions): (Int, Int) = (0, 0)
    private var maySplit: Bool
    /// The file at the destination, until the server has shown whether it can be continued.
    private var prefix: ExistingPrefix?
    /// A file that arrived in one chunk. It is written with the next disk operation, because a separate hop to a disk
    /// thread costs more than the write.
    private var unwritten: Data?

    init(_ job: DownloadJob, from start: DownloadJob.Start) {
        self.job = job
        part = start.part
        ticket = start.ticket
        stamp = start.stamp
        file = start.file
        stampedName = start.likelyName ?? ""
        prefix = start.prefix
        slot = job.makeSlot()
        canResume = start.file != nil && !start.part.held.isEmpty
        maySplit = job.options.connections > 1 && !start.part.site.isDevice
        retries = ResumeRetries(
            policy: job.retryPolicy, request: job.request, bytes: canResume ? start.part.held.size : 0)
        job.load.noteSaved(canResume ? (start.part.held.size, start.file?.length) : nil)
    }

    mutating func finish() async throws -> (FerryResponse<Void>, PartialFile.Outcome) {
        var hasLeftHTTP3: Bool = false
        while true {
            do {
                var response: FerryResponse<Void> = try await attempt()
                guard let file, response.status.code != 304 else {
                    try await onDisk { [job] in
                        $0.close(keeping: false)
                        job.options.listEntry?.notePlaced()
                    }
                    return (response, PartialFile.Outcome(name: stampedName, isUnchanged: true))
                }
                let decoded: PartialFile? = try await checkDigests(stated: file.digest ?? response.trailingDigest)
                if decoded != nil { response.isContentDecoded = true }
                return (response, try await commit(decoded, as: file.name, headers: response.headers))
            } catch is Contradiction {
                try await forget()
                guard isJoined else { throw FerryError(.bodyLengthMismatch, "The body exceeds its stated length") }
                contradictions = contradictions + 1
                maySplit = false
            } catch let error as FerryError {
                // What has gone into a pipe cannot be taken back.
                guard canResume || !part.site.isDevice || part.held.isEmpty else { throw error }
                if error.attachments[HTTP3Blocked.self] != nil, job.allowsRanges, !exchange(&hasLeftHTTP3, with: true) {
                    continue
                }
                guard
                    let retry = retries.retry(
                        after: .init(endingIn: error, of: job.load, since: firstStart ?? .now),
                        bytes: canResume ? part.held.size : 0,
                        chance: .random(in: 0...1)), try await job.wait(for: retry)
                else { throw error }
            }
        }
    }

    /// Makes one attempt: waits for a connection slot, and loads until the file is complete.
    private mutating func attempt() async throws -> FerryResponse<Void> {
        slot = job.makeSlot()
        defer { slot.close() }
        try await slot.acquire(for: job.request)
        firstStart = firstStart ?? .now
        guard job.options.attemptTimeout != nil else { return try await loadWhole() }
        // The attempt runs in its own task, and its state changes are kept even if it fails.
        let latest = Latest(self)
        defer { self = latest.download.withLock { $0 } }
        return try await job.withinAttemptTimeout {
            var download: Download = latest.download.withLock { $0 }
            defer { latest.download.withLock { [download] in $0 = download } }
            return try await download.loadWhole()
        }
    }

    private mutating func loadWhole() async throws -> FerryResponse<Void> {
        while true {
            if let response = try await advance() { return response }
        }
    }

    /// Makes one request, plus parallel ones if the file can be split. Returns the response once the file is complete.
    private mutating func advance() async throws -> FerryResponse<Void>? {
        if let prefix { return try await adopt(prefix) }
        guard canResume, let known = file, !part.held.isEmpty else { return try await askForWhole() }
        let held: RangeSet<Int64> = part.held
        let rangeRequest = RangeRequest(
            file: known, held: held, wanted: held.gaps(in: known.length).first ?? held.size..<held.size,
            hasGivenDigest: job.options.sha256 != nil)
        let response: FerryResponse<FerryBody> = try await job.fetch(for: part.site, on: slot, rangeRequest.addFields)
        defer { response.body.abandon() }
        switch rangeRequest.verdict(on: response) {
        case .whole: return try await begin(with: response)
        case .part(let bytes, let length):
            // Saved bytes beyond this length cannot belong to the server's file.
            guard held.ranges.last?.upperBound ?? 0 <= length else { break }
            try await checkName(known.name)
            var same: FileIdentity = known
            same.length = length
            same.resource = response.resourceFingerprint
            same.digest = known.digest ?? FileDigest(statedIn: response.headers)
            if same != known { try await onDisk { [same] in $0.keeper?.amend { $0.file = same } } }
            file = same
            isJoined = true
            try await receive(response, as: bytes, from: rangeRequest.wanted.lowerBound)
            if isWhole { return response.asWhole(length: length) }
            if part.held.size > held.size { return nil }
        case .complete:
            isJoined = true
            job.load.noteSaved((held.size, held.size))
            return response.asWhole(length: held.size)
        case .startOver: break
        case .failure: try await response.validated(accepting: EmptyCollection())
        }
        canResume = false
        return nil
    }

    /// If the file at the destination is a prefix of the server's, copies it into the partial file and loads the rest.
    private mutating func adopt(_ existing: ExistingPrefix) async throws -> FerryResponse<Void>? {
        let response: FerryResponse<FerryBody> = try await job.fetch(for: part.site, on: slot, existing.addFields)
        defer { response.body.abandon() }
        let verdict: ExistingPrefix.Verdict = existing.verdict(on: response, hasDigest: job.options.digest != nil)
        if verdict == .failure { try await response.validated(accepting: EmptyCollection()) }
        prefix = nil
        guard case .rest(let bytes, let length) = verdict, job.options.accepts(mediaType: response.mediaType) else {
            return nil
        }

        var new = FileIdentity(response)
        new.length = length
        let algorithms: [FileDigest.Algorithm] = [job.options.digest, new.digest].compactMap { $0?.algorithm }
        if length == existing.size, algorithms.isEmpty {
            // A file that is already complete is left in place, which avoids the copy.
            guard try await existing.readRest(of: response.body, { _ in }) else { return nil }
            if job.options.usesRemoteTime, let date = response.headers.lastModifiedDate {
                try await onDisk { _ in existing.file.setModificationDate(date) }
            }
            return response.asWhole(length: length)
        }

        let record: JournalRecord? = new.validator != nil || !algorithms.isEmpty ? makeRecord(of: new) : nil
        try await onDisk { try $0.restart(as: record, digests: algorithms) }
        file = new
        canResume = true
        isJoined = true
        while part.held.size < existing.size {
            try await onDisk { try $0.store(.data(existing.read(at: $0.held.size)), at: $0.held.size) }
        }
        retries.mostBytes = existing.size
        // The partial file compares the overlap, and a difference starts the download again.
        try await receive(response, as: bytes, from: existing.size)
        return isWhole ? response.asWhole(length: length) : nil
    }

    private func makeRecord(of file: FileIdentity) -> JournalRecord {
        JournalRecord(ticket: ticket, source: job.source, file: file, queue: job.options.queueJournal)
    }

    private mutating func askForWhole() async throws -> FerryResponse<Void>? {
        guard job.request.method != .head else {
            throw FerryError(.invalidRequest, "A HEAD request has no body to download")
        }
        let response: FerryResponse<FerryBody> = try await job.fetch(for: part.site, on: slot) {
            stamp?.addConditions(to: &$0)
        }
        defer { response.body.abandon() }
        if response.status.code == 304, stamp != nil { return response.replacingBody(with: ()) }
        // These statuses mean that the file is not ready or not there, so they must not replace an existing file.
        let lacksFile: Bool = job.request.method == .get && [202, 204, 205].contains(response.status.code)
        try await response.validated(accepting: lacksFile ? 0..<0 : 200..<300)
        let isSlice: Bool = response.status.code == 206 || response.headers.contains("content-range")
        if isSlice, !job.request.headers.contains("range") {
            let range: ContentRange? = ContentRange(in: response.headers)
            guard let range, range.isWholeFile, response.status.code != 206 || response.headers.contentCoding == nil,
                response.statedLength ?? range.length == range.length
            else { throw FerryError(.malformedMessage, "The server sent a part of the file when asked for all of it") }
        }
        return try await begin(with: response)
    }

    /// Starts over with a response that carries the whole file, discarding any saved bytes.
    private mutating func begin(with response: FerryResponse<FerryBody>) async throws -> FerryResponse<Void>? {
        var new = FileIdentity(response)
        guard job.options.accepts(mediaType: new.mediaType) else {
            let (found, expected): (String?, String?) = (new.mediaType, job.options.expectedMediaType)
            throw response.replacingBody(with: Data()).error(
                .unexpectedMediaType,
                "The server sent \(found?.quoted ?? "no media type") in place of \((expected ?? "").quoted)")
        }
        if new.length == nil, !response.isContentDecoded {
            new.length = ContentRange(in: response.headers)?.bytes?.size
        }
        try await checkName(new.name)

        let digests: [FileDigest] = [job.options.digest, new.digest].compactMap { $0 }
        let isResumable: Bool =
            job.allowsRanges && response.status.code == 200 && !response.isContentDecoded
            && (new.validator != nil || !digests.isEmpty) && contradictions < 2
        let record: JournalRecord? = isResumable ? makeRecord(of: new) : nil
        let algorithms: [FileDigest.Algorithm] = digests.map(\.algorithm)
        if part.blocksToRestart(as: record) {
            try await onDisk { try $0.restart(as: record, digests: algorithms) }
        } else {
            try part.restart(as: record, digests: algorithms)
        }
        // If the server's file was replaced, the old file's byte count is no baseline for progress.
        if beginnings < 2, new.validator != file?.validator { retries.mostBytes = 0 }
        file = new
        canResume = isResumable
        isJoined = false
        beginnings = beginnings + 1
        if beginnings > 1 || response.headers.tokens(in: "accept-ranges") == ["none"] { maySplit = false }

        try await receive(response, as: 0..<(new.length ?? .max), from: 0, sparingWhole: !part.site.isDevice)
        if new.length == nil { file?.length = part.held.size }
        if isWhole { return response.replacingBody(with: ()) }
        guard isJoined else { throw FerryError(.truncatedBody, "The body is shorter than its stated length") }
        return nil
    }

    private mutating func receive(
        _ response: FerryResponse<FerryBody>, as bytes: Range<Int64>, from start: Int64, sparingWhole: Bool = false
    ) async throws {
        guard let file else { return }
        // The progress of a compressed body is known only on the wire.
        let receiver = RangeReceiver(
            job: job, part: part, file: file, slot: slot, showsProgress: !response.isContentDecoded)
        receiver.showProgress()
        guard maySplit, canResume, file.length ?? 0 >= 2 * RangeReceiver.smallestShare else {
            unwritten = try await receiver.save(response.body, as: bytes, from: start, sparingWhole: sparingWhole)
            if unwritten != nil, receiver.showsProgress { job.load.noteSaved((bytes.size, bytes.size)) }
            return
        }
        isJoined = true
        maySplit = try await receiver.saveWithHelp(response.body, as: bytes, from: start)
    }

    private var isWhole: Bool { unwritten != nil || part.held.size == file?.length }

    /// Reports the name to the list, and fails early if the file could not be saved under it.
    private mutating func checkName(_ name: String) async throws {
        guard job.refusesExistingFile || job.options.listEntry != nil else { return }
        try await onDisk { [job] part in
            job.options.listEntry?.suggest(name)
            try job.checkDestination(at: part.site, suggestion: name)
        }
    }

    /// Returns a decoded copy of the file if that, and not the file itself, has the given digest.
    private mutating func checkDigests(stated: FileDigest?) async throws -> PartialFile? {
        var found: [FileDigest.Algorithm: Data] = [:]
        var decoded: PartialFile?
        // A device cannot be read back for a digest that comes after the body.
        let stated: FileDigest? = part.site.isDevice ? file?.digest : stated
        for (digest, isGiven) in [(job.options.digest, true), (stated, false)] {
            guard let digest else { continue }
            while found[digest.algorithm] == nil {
                found[digest.algorithm] = try await onDisk { try $0.advanceDigest(digest.algorithm) }
            }
            guard let actual = found[digest.algorithm], actual != digest.value else { continue }
            if isGiven, job.decodesByDigest, !part.site.isDevice, let codings = file?.codings {
                decoded = try await part.decoded(from: codings, matching: digest, in: job)
                if decoded != nil { continue }
            }
            if isJoined, !part.site.isDevice { throw Contradiction() }
            try await forget()
            throw FerryError(
                .digestMismatch,
                "The file's \(digest.algorithm.rawValue.uppercased()) is \(actual.hexDigits), "
                    + "not the \(digest.value.hexDigits) \(isGiven ? "expected" : "that the server states")")
        }
        return decoded
    }

    /// Moves the file, or its decoded copy, into place once the earlier downloads in its list have their names.
    private mutating func commit(_ decoded: PartialFile?, as name: String, headers: FerryHeaders) async throws
        -> PartialFile.Outcome
    {
        let options: FerryDownloadOptions = job.options
        if let entry = options.listEntry, let readiness = try await onDisk({ _ in entry.suggest(name) }) {
            entry.onWait?()
            try await job.load.interruptibly { try await readiness.value() }
        }
        // A list needs only the source, which tells its next run which URL this file came from.
        let stamp: VersionStamp? =
            options.replacesOnlyIfChanged || options.listEntry != nil
            ? VersionStamp(source: job.source, headers: options.replacesOnlyIfChanged ? headers : FerryHeaders()) : nil
        let modified: Date? = options.usesRemoteTime ? headers.lastModifiedDate : nil
        return try await onDisk { part in
            let outcome: PartialFile.Outcome = try (decoded ?? part)
                .commit(as: name, options: options, stamp: stamp, modified: modified)
            part.close(keeping: false)
            return outcome
        }
    }

    /// Drops bytes that are known to be wrong, even if the load has been cancelled.
    private mutating func forget() async throws {
        file = nil
        canResume = false
        if !part.site.isDevice { try await BlockingPool.disk.run { [part] in try part.restart(as: nil, digests: []) } }
    }

    @discardableResult
    private mutating func onDisk<Value: Sendable>(_ work: @escaping @Sendable (PartialFile) throws -> Value)
        async throws
        -> Value
    {
        let whole: Data? = unwritten.take()
        return try await part.site.perform(for: job.load) { [part] in
            if let whole { try part.storeWhole(whole) }
            return try work(part)
        }
    }
}

extension RangeRequest {
    func verdict(on response: FerryResponse<FerryBody>) -> Verdict {
        verdict(
            status: response.status, headers: response.headers, bodyLength: response.statedLength,
            resource: response.resourceFingerprint)
    }
}

extension FerryResponse {
    /// The combined response for the joined parts (RFC 9110 15.3.7.3).
    fileprivate func asWhole(length: Int64) -> FerryResponse<Void> {
        var whole: FerryResponse<Void> = replacingBody(with: ())
        if status.code == 416 { whole.headers["Content-Type"] = nil }
        whole.status = 200
        whole.headers["Content-Range"] = nil
        whole.headers["Content-Length"] = String(length)
        return whole
    }

    fileprivate var trailingDigest: FileDigest? { isContentDecoded ? nil : FileDigest(statedIn: trailers) }
}
