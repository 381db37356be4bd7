import Ferry
import FoundationEssentials

/// The part of a transfer that is safe to show. It is kept after the transfer ends.
struct Record: Sendable, Codable {
    /// The row number, which the journal assigns.
    var number: Int64 = 0
    let id: String
    var kind: Job.Kind
    let url: URL
    var path: String
    var group: String?
    var label: String?
    /// An identifier shared by downloads that were added together, if any of them goes into a folder.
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
    /// The highest byte count so far. Only bytes beyond it count as progress, so retries run out if a server always
    /// fails at the same offset.
    var mostBytes: Int64 = 0
    /// Never stored.
    var bytesPerSecond: Double?
    var failureCount: Int = 0
    var failure: StoredError?
    var status: Int?
    var savedPath: String?
    /// The file name that its list has reserved for it.
    var claimedName: String?
    /// When the first attempt of the present run began, for a retry policy's time limit.
    var firstStart: Date?
    /// A failed download's resume data. It locates the partial file even if the URL was erased as a secret.
    var remains: FerryResumeData?
    /// Where the server has put a resumable upload that has succeeded, without any query.
    var uploadURL: URL?

    /// Whether it has failed in a way that still allows its upload to be resumed.
    var keepsUpload: Bool { state == .failed && failure?.error.code != .uploadOutcomeUnknown }
}

struct Completion: Sendable, Codable {
    let number: Int64
    let record: Record
    let reply: Data
}
