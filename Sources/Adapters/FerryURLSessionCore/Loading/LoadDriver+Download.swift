import Ferry
import Foundation
import Synchronization

extension LoadDriver {
    /// Runs a download task, from its resume data if it has that.
    func download(_ download: URLSessionDownloadTask, in load: LoadControl) async throws -> URL {
        guard let resumed = plan.resumeData else {
            return try await save(try await open(in: load), for: download, in: load)
        }
        guard
            let file = try await BlockingPool.disk.run({ DownloadFile(claiming: resumed.file, length: resumed.offset) })
        else {
            return try await save(try await open(in: load), for: download, in: load)
        }
        return try await write(to: file, for: download) { progress in
            progress = resumed
            var reply: Reply = try await open(
                in: load, range: ["Range": "bytes=\(resumed.offset)-", "If-Range": resumed.validator])
            if let response = reply.original, !resumed.isContinued(by: response),
                response.status == 206 || response.status == 416
            {
                reply.body.abandon()
                let first: URLRequest? = resumed.request
                task.fields.withLock { $0.currentRequest = first }
                reply = try await open(in: load)
            }
            if let status = reply.original?.status, !status.isSuccess {
                // An error page must not overwrite the partial download. The error carries new resume data.
                reply.body.abandon()
                throw FerryError(
                    .unacceptableStatus, "The server answered \(status.code) when the download was resumed")
            }
            if reply.original.map(resumed.isContinued) != true {
                progress = ResumeData(startOf: reply, task: task)
                try await BlockingPool.disk.run { try file.empty() }
            }
            try await receive(reply, into: file, for: download, progress: &progress, in: load)
        }
    }

    /// Writes a whole body to a new file.
    func save(_ reply: Reply, for download: URLSessionDownloadTask, in load: LoadControl) async throws -> URL {
        let file: DownloadFile = try await BlockingPool.disk.run { try DownloadFile() }
        return try await write(to: file, for: download) { progress in
            progress = ResumeData(startOf: reply, task: task)
            try await receive(reply, into: file, for: download, progress: &progress, in: load)
        }
    }

    /// Runs `fill`. On failure, keeps the file if the download can be resumed, unless it was cancelled without asking
    /// for resume data.
    private func write(
        to file: DownloadFile, for download: URLSessionDownloadTask,
        _ fill: (_ progress: inout ResumeData?) async throws -> Void
    ) async throws -> URL {
        var progress: ResumeData?
        do {
            try await fill(&progress)
            download.fields.withLock { $0.resumeData = nil }
            return try await BlockingPool.disk.run { try file.finish() }
        } catch {
            let isWanted: Bool = download.fields.withLock {
                !$0.resumeDataHandlers.isEmpty || ($0.state != .canceling && !(error is CancellationError))
            }
            progress?.file = file.name
            let data: Data? = isWanted && progress?.offset ?? 0 > 0 ? progress?.encoded : nil
            try? await BlockingPool.disk.run { data == nil ? file.discard() : DownloadFile.removeExpired() }
            download.fields.withLock { $0.resumeData = data }
            throw error
        }
    }

    private func receive(
        _ reply: Reply, into file: DownloadFile, for download: URLSessionDownloadTask, progress: inout ResumeData?,
        in load: LoadControl
    ) async throws {
        defer { reply.body.abandon() }
        var offset: Int64 = progress?.offset ?? 0
        let total: Int64 =
            offset > 0 ? progress?.length ?? NSURLSessionTransferSizeUnknown : reply.response.expectedContentLength
        download.fields.withLock { $0.countOfBytesExpectedToReceive = total }
        if plan.resumeData != nil, let delegate = download.contentDelegate(as: (any URLSessionDownloadDelegate).self) {
            try await download.tell { [session, offset] in
                delegate.urlSession(
                    session, downloadTask: download, didResumeAtOffset: offset, expectedTotalBytes: total)
            }
        }
        for try await chunk in reply.body {
            try await BlockingPool.disk.run { [offset] in try file.write(chunk, at: offset) }
            offset += Int64(chunk.count)
            progress?.offset = offset
            try await download.noteReceived(offset, added: Int64(chunk.count))
        }
        if let length = progress?.length, offset != length {
            progress = nil
            throw FerryError(.truncatedBody, "The download has \(offset) bytes, and should have \(length)")
        }
        try await load.checkpoint()
        try Task.checkCancellation()
    }
}
