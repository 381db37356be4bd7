import Ferry
import FoundationEssentials

extension Engine {
    /// The upload for a transfer's next attempt, which keeps its resume data in the journal.
    func makeUpload(for record: Record, job: Job) throws -> UploadJob {
        var upload = UploadJob(
            job.request(needing: record.needs), file: URL(filePath: record.path), options: job.uploadOptions)
        let key: String = upload.key
        upload.resumeData =
            try journal.upload(of: record.number) ?? journal.inheritUpload(withKey: key, for: record.number)
        // The queue does the retrying, so that a transfer holds no slot during backoff.
        upload.resumePolicy = .never
        upload.save = { [weak self] in try await self?.save($0, withKey: key, of: record.number) }
        return upload
    }

    /// Asks the server to delete the upload of a transfer that was cancelled. If it does not, the upload expires there.
    func discard(_ upload: FerryUploadResumeData, of record: Record, job: Job) {
        guard let session = try? session(for: job.connection) else { return }
        Task { try? await session.discardUpload(upload, with: job.request(needing: record.needs)) }
    }

    private func save(_ checkpoint: UploadJob.Checkpoint, withKey key: String, of number: Int64) throws {
        guard let run = runs[number] else { throw CancellationError() }
        // The attempt was cancelled because it was safe to repeat, so it must not become unsafe now.
        if run.task.isCancelled, run.attempt.isRepeatable, !checkpoint.isRepeatable { throw CancellationError() }
        var record: Record = try journal.record(number: number)
        guard try record.isRepeatable != checkpoint.isRepeatable || journal.upload(of: number) != checkpoint.resumeData
        else { return }
        record.isRepeatable = checkpoint.isRepeatable
        try journal.urgentTransaction(isSynced: true) {
            try journal.update(record)
            guard let resumeData = checkpoint.resumeData else { return try journal.forgetUpload(of: number) }
            try journal.setUpload(resumeData, withKey: key, of: number)
        }
        run.attempt.isRepeatable = checkpoint.isRepeatable
        // A stopping queue waits only for transfers that cannot be resumed later.
        if isHalted, checkpoint.isRepeatable { run.task.cancel() }
    }
}
