import FerryCore
import Synchronization

/// What is known of an upload on the server. The driver, the body's reader and the handler of 104 responses share it.
///
/// A change that a crash must not lose is saved before its call returns, and the saves are made in order.
final class UploadState: Sendable {
    /// Distinguishes the current request from earlier ones, whose reader or handler may still be running.
    struct RequestID: Equatable {
        fileprivate var number: Int = 0
    }

    private struct Fields {
        var resumeData: FerryUploadResumeData?
        var isRepeatable: Bool = true
        var limits = UploadLimits()
        var request = RequestID()
        var hasSentLastByte: Bool = false
        var save: UploadJob.Saver?
        var lastSave: Task<Void, any Error>?
    }

    private let fields: Mutex<Fields>

    init(resumeData: FerryUploadResumeData?, save: UploadJob.Saver?) {
        fields = Mutex(Fields(resumeData: resumeData, save: save))
    }

    var resumeData: FerryUploadResumeData? { fields.withLock { $0.resumeData } }

    var limits: UploadLimits {
        get { fields.withLock { $0.limits } }
        set { fields.withLock { $0.limits = newValue } }
    }

    /// Makes all earlier requests stale.
    @discardableResult
    func beginRequest() -> RequestID {
        fields.withLock { fields in
            fields.request.number += 1
            fields.hasSentLastByte = false
            return fields.request
        }
    }

    /// Notes an upload that the server has created for `request`.
    func adopt(_ resumeData: FerryUploadResumeData, limits: UploadLimits, for request: RequestID) async throws {
        try await change { fields in
            guard fields.request == request else { return false }
            fields.resumeData = resumeData
            if fields.hasSentLastByte { fields.resumeData?.stored.mayBeComplete = true }
            fields.isRepeatable = true
            fields.limits = limits
            return true
        }
    }

    func forget(isRepeatable: Bool) async throws {
        try await change { fields in
            fields.resumeData = nil
            fields.isRepeatable = isRepeatable
            fields.limits = UploadLimits()
            return true
        }
    }

    /// Saves the fact that the upload may complete. The last byte must not be sent until this returns.
    func willSendLastByte(in request: RequestID) async throws {
        try await change { fields in
            guard fields.request == request else { throw CancellationError() }
            fields.hasSentLastByte = true
            fields.resumeData?.stored.mayBeComplete = true
            return fields.resumeData != nil
        }
    }

    /// Records that the server reports the upload as incomplete.
    func noteIncomplete(at offset: Int64) async throws {
        try await change { fields in
            let wasInDoubt: Bool = fields.resumeData?.stored.mayBeComplete == true
            fields.resumeData?.stored.offset = offset
            fields.resumeData?.stored.mayBeComplete = false
            // The offset alone is not worth a write, since the server is asked for it.
            return wasInDoubt
        }
    }

    /// Saves nothing more, and waits for the saves that have begun.
    func close() async {
        let lastSave: Task<Void, any Error>? = fields.withLock { fields in
            fields.save = nil
            return fields.lastSave
        }
        _ = await lastSave?.result
    }

    /// - Parameter body: Returns whether its change must be saved.
    private func change(_ body: (inout Fields) throws -> Bool) async throws {
        let saving: Task<Void, any Error>? = try fields.withLock { fields in
            guard try body(&fields), let save = fields.save else { return nil }
            let checkpoint = UploadJob.Checkpoint(resumeData: fields.resumeData, isRepeatable: fields.isRepeatable)
            fields.lastSave = Task { [earlier = fields.lastSave] in
                _ = await earlier?.result
                try await save(checkpoint)
            }
            return fields.lastSave
        }
        try await saving?.value
    }
}
