import Ferry
import FerryReachability
import FoundationEssentials
import Synchronization

/// One attempt at a transfer.
final class Attempt: Sendable {
    private static let maximumReplyBytes: Int = 64 << 10

    let record: Record
    let job: Job
    /// Nil for a download.
    let upload: UploadJob?
    let listEntry: DownloadList.Entry?
    private let journalPath: String
    private let source = Mutex<(@Sendable () -> FerryProgress)?>(nil)
    private let repeatability: Mutex<Bool>
    private let location = Mutex<URL?>(nil)

    init(_ record: Record, job: Job, upload: UploadJob?, listEntry: DownloadList.Entry?, journalPath: String) {
        self.record = record
        self.job = job
        self.listEntry = listEntry
        self.journalPath = journalPath
        self.upload = upload
        repeatability = Mutex(record.isRepeatable)
    }

    /// Mirrors the value in the journal. A POST becomes repeatable when the server offers to resume it.
    var isRepeatable: Bool {
        get { repeatability.withLock { $0 } }
        set { repeatability.withLock { $0 = newValue } }
    }

    /// Where the server has put an upload that has succeeded.
    var uploadURL: URL? { location.withLock { $0 } }

    /// The record with the bytes so far.
    var latest: Record {
        guard let progress = source.withLock({ $0 })?() else { return record }
        let (bytes, total): (Int64, Int64?) =
            record.kind == .upload
            ? (progress.bytesSent, progress.bytesExpectedToSend)
            : (progress.bytesReceived, progress.bytesExpectedToReceive)
        var latest: Record = record
        if bytes > 0 || total != nil {
            latest.bytes = bytes
            latest.total = total
        }
        return latest
    }

    /// Cancelling the task interrupts it.
    @concurrent
    func run(in session: Result<FerrySession, any Error>, monitor: any FerryPathMonitor) async -> (Outcome, Outage?) {
        do {
            return (try await load(in: try session.get()), nil)
        } catch let error as FerryError {
            let settings: FerryConnectionSettings = (try? session.get())?.configuration.connection ?? .init()
            let outage: Outage? = await Outage(behind: error, url: record.url, settings: settings, monitor: monitor)
            // Cancellation may have interrupted the outage check, and must not count as a failed attempt.
            if Task.isCancelled, isRepeatable { return (.interrupted, nil) }
            return (outage == nil ? .failure(error) : .offline(error), outage)
        } catch {
            if Task.isCancelled { return (.interrupted, nil) }
            var failure = FerryError(.transferInterrupted, "The transport failed", cause: error)
            failure.mayHaveReachedServer = true
            return (.failure(failure), nil)
        }
    }

    /// Removes a download's partial file, unless another download is using it.
    ///
    /// - Parameter url: The download's full URL, or nil if it has been erased from the journal.
    @concurrent
    static func discardBytes(of record: Record, url: URL?) async {
        guard let url else {
            try? await record.remains?.discard()
            return
        }
        let place = URL(filePath: record.path)
        switch record.kind {
        case .download: try? await FerryResumeData.find(for: url, at: place)?.discard()
        case .downloadIntoFolder: try? await FerryResumeData.find(for: url, in: place)?.discard()
        case .upload: break
        }
    }

    private func load(in session: FerrySession) async throws -> Outcome {
        if let upload { return try await send(upload, in: session) }
        var request: FerryRequest = job.request(needing: record.needs)
        let file = URL(filePath: record.path)
        var options: FerryDownloadOptions = job.options
        options.listEntry = listEntry
        options.queueJournal = journalPath
        // Time spent waiting for a connection slot or a file name must not count towards the total timeout.
        options.attemptTimeout = request.timeouts.total.take()
        let response: FerryResponse<URL> = try await value(
            of: record.kind == .download
                ? session.downloadTask(for: request, to: file, options: options)
                : session.downloadTask(for: request, into: file, options: options))
        return .success(
            status: response.status.code, savedPath: response.body.path(percentEncoded: false),
            isUnchanged: response.isFileUnchanged, reply: Data())
    }

    private func send(_ upload: UploadJob, in session: FerrySession) async throws -> Outcome {
        let task: FerryTask<Outcome> = session.hostLimitedTask(for: upload.request) { entry in
            var upload: UploadJob = upload
            upload.request.gate = entry.load.originalRequest.gate
            return try await session.perform(entry) { load in
                try await upload.run(in: session, for: load) { try await self.outcome(ofUpload: $0) }
            }
        }
        return try await value(of: task)
    }

    private func outcome(ofUpload response: FerryResponse<FerryBody>) async throws -> Outcome {
        try await response.validated()
        location.withLock { $0 = response.uploadURL?.withoutSecrets }
        // The server has accepted the file, so an error in reading the reply is ignored.
        var (reply, chunks): (Data, FerryBody.AsyncIterator) = (Data(), response.body.makeAsyncIterator())
        while reply.count < Self.maximumReplyBytes, let chunk = try? await chunks.next() {
            reply.append(chunk.prefix(Self.maximumReplyBytes - reply.count))
        }
        return .success(status: response.status.code, savedPath: nil, isUnchanged: false, reply: reply)
    }

    private func value<Value>(of task: FerryTask<Value>) async throws -> Value {
        source.withLock { $0 = { task.progress } }
        try Task.checkCancellation()
        task.resume()
        return try await task.value
    }
}
