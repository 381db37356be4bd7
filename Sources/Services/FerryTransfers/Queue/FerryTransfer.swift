import Ferry
import FoundationEssentials

/// A transfer as it was at one moment. It holds no header, user, password or query.
public struct FerryTransfer: Sendable, Identifiable {
    /// Where a transfer is in its life. The set is open.
    public struct State: RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible {
        /// A stable name, the same as that of the state's property.
        public let rawValue: String

        /// Makes a state.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// It waits for its turn, or for ``FerryTransfer/nextStart``.
        public static let queued: Self = Self(rawValue: "queued")
        /// It is being loaded.
        public static let running: Self = Self(rawValue: "running")
        /// It waits to be resumed.
        public static let paused: Self = Self(rawValue: "paused")
        /// There is no network that it may use. This uses up no attempts.
        public static let waitingForNetwork: Self = Self(rawValue: "waitingForNetwork")
        /// It is discretionary, and the machine is on its battery.
        public static let waitingForPower: Self = Self(rawValue: "waitingForPower")
        /// The server answered 401. It waits to be resumed with a credential.
        public static let waitingForCredential: Self = Self(rawValue: "waitingForCredential")
        /// The file is in place, or the server has accepted it.
        public static let succeeded: Self = Self(rawValue: "succeeded")
        /// It has been given up. See ``FerryTransfer/error``.
        public static let failed: Self = Self(rawValue: "failed")
        /// It was cancelled.
        public static let cancelled: Self = Self(rawValue: "cancelled")

        /// Whether it has succeeded, failed or been cancelled.
        public var isFinished: Bool { self == .succeeded || self == .failed || self == .cancelled }

        /// The state's name.
        public var description: String { rawValue }

        /// Whether it goes on without anybody's help.
        var isActive: Bool { !isFinished && self != .paused && self != .waitingForCredential }
    }

    let record: Record

    /// What the queue knows it by.
    public var id: String { record.id }

    /// Its URL, without the user, password, query and fragment.
    public var url: URL { record.url }

    /// The file that is sent or saved. For a download into a folder it is the folder, until the file has a name.
    public var file: URL { URL(filePath: record.savedPath ?? record.path) }

    /// Whether it sends its file.
    public var isUpload: Bool { record.kind == .upload }

    /// The URL that the server gave a resumable upload, without any query, once it has succeeded.
    public var uploadURL: URL? { record.uploadURL }

    /// Whether `file` holds this download's bytes, and it may yet go on with them.
    package func holds(_ file: LeftoverFile) -> Bool {
        guard state != .succeeded, state != .cancelled, !isUpload else { return false }
        let place = URL(filePath: record.path)
        return record.kind == .download ? file.isOfDownload(to: place) : file.mayBeOfDownload(of: url, into: place)
    }

    /// Its request's group.
    public var group: String? { record.group }

    /// Its request's label.
    public var label: String? { record.label }

    /// Its priority.
    public var priority: Int { record.priority }

    /// Where it is in its life.
    public var state: State { record.state }

    /// How far it has come.
    public var progress: FerryTransferProgress {
        FerryTransferProgress(Tally(record), bytesPerSecond: record.bytesPerSecond ?? 0)
    }

    /// The time that it waits for: its earliest start, a retry, or its next run.
    public var nextStart: Date? { record.state == .queued ? record.start : nil }

    /// How many attempts in a row have failed without bringing new bytes.
    public var failureCount: Int { record.failureCount }

    /// Why the last attempt failed, with its code and message.
    public var error: FerryError? { record.failure?.error }

    /// The status of the last response.
    public var status: FerryStatus? { record.status.map { FerryStatus(code: $0) } }
}

/// The end of a transfer, or of a run of a repeating one that changed its file or failed.
public struct FerryTransferCompletion: Sendable, Identifiable {
    /// Counts a queue's completions, and is never used again.
    public let id: Int64

    /// The transfer as it ended.
    public let transfer: FerryTransfer

    /// The first 64 KiB of the reply to an upload.
    public let reply: Data

    init(_ completion: Completion) {
        (id, transfer, reply) = (completion.number, FerryTransfer(record: completion.record), completion.reply)
    }
}
