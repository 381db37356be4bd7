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

    /// Leaves the task what is needed to go on with its upload, should it not end well.
    func keepUploadResumeData(of load: LoadControl) {
        // Resume data that was never used stays as it is.
        guard load.hasBegunUpload else { return }
        let data: Data? = load.uploadResumeData.flatMap { UploadResumeData($0, request: plan.request) }?.encoded
        task.fields.withLock { fields in
            fields.resumeData = fields.state != .canceling || !fields.resumeDataHandlers.isEmpty ? data : nil
        }
    }
}
