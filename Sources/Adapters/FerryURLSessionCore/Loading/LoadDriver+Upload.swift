import Ferry
import Foundation
import Synchronization

extension LoadDriver {
    /// Sends a request through the engine. A file's upload is resumed if the server offers that.
    func fetch(_ request: FerryRequest, in load: LoadControl) async throws -> FerryResponse<FerryBody> {
        guard let file = request.body?.fileURL else { return try await engine.fetch(request, for: load) }
        var job = UploadJob(request, file: file, options: FerryUploadOptions())
        job.resumeData = plan.uploadResumeData?.upload
        return try await job.fetch(in: engine, for: load)
    }

    /// Stores resume data on the task, in case its upload fails or is cancelled.
    func keepUploadResumeData(of load: LoadControl) {
        // If the upload never started, keep the task's existing resume data.
        guard load.hasBegunUpload else { return }
        let data: Data? = load.uploadResumeData.flatMap { UploadResumeData($0, request: plan.request) }?.encoded
        task.fields.withLock { fields in
            fields.resumeData = fields.state != .canceling || !fields.resumeDataHandlers.isEmpty ? data : nil
        }
    }
}
