import Ferry
import FoundationEssentials

/// What may be shown of a transfer, and outlasts it.
struct Record: Sendable, Codable {
    /// Its place in the journal, which gives it.
    var number: Int64 = 0
    let id: String
    var kind: Job.Kind
    let url: URL
    var path: String
    var group: String?
    var label: String?
    /// What the downloads that were added together share, if any of them goes into a folder.
    var list: String?
    var priority: Int = 0
    var needs: Conditions = []
    var repeatSeconds: Double?
    /// Whether it can be run again: its request does no harm if it arrives twice, or its upload would be resumed.
    var isRepeatable: Bool = true
    var leavesCompletions: Bool = true

    var state: FerryTransfer.State = .queued
    var start: Date?
    var end: Date?
    var bytes: Int64 = 0
    var total: Int64?
    /// Only bytes beyond this are progress, so a server that always breaks off at the same place is given up on.
    var mostBytes: Int64 = 0
    /// Never stored.
    var bytesPerSecond: Double?
    var failureCount: Int = 0
    var failure: StoredError?
    var status: Int?
    var savedPath: String?
    /// The name that its list keeps free for it.
    var claimedName: String?
    /// When the first attempt of the present run began, for a retry policy's time limit.
    var firstStart: Date?
    /// What a download that has failed has kept, which its URL can no longer lead to if that was a secret.
    var remains: FerryResumeData?
    /// Where the server has put a resumable upload that has succeeded, without any query.
    var uploadURL: URL?

    /// Whether it has failed in a way that its upload could still go on from.
    var keepsUpload: Bool { state == .failed && failure?.error.code != .uploadOutcomeUnknown }
}

struct Completion: Sendable, Codable {
    let number: Int64
    let record: Record
    let reply: Data
}
