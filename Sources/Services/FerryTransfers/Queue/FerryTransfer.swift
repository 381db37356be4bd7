import Ferry
import FoundationEssentials

/// A snapshot of a transfer. It contains no header, user, password or query.
public struct FerryTransfer: Sendable, Identifiable {
    /// The state of a transfer. More states may be added.
    public struct State: RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible {
        /// A stable name, the same as that of the state's property.
        public let rawValue: String

        /// Makes a state.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// It is waiting for a free slot, or for ``FerryTransfer/nextStart``.
        public static let queued = Self(rawValue: "queued")
        /// It is in progress.
        public static let running = Self(rawValue: "running")
        /// It is paused until you resume it.
        public static let paused = Self(rawValue: "paused")
        /// No permitted network is available. Waiting does not use up retries.
        ///
        /// A transfer enters this state if a connection fails and there is no route to the host or its remote proxy. It
        /// tries again when the network path changes, and every 5 minutes.
        public static let waitingForNetwork = Self(rawValue: "waitingForNetwork")
        /// It is discretionary, and the machine is on battery power.
        public static let waitingForPower = Self(rawValue: "waitingForPower")
        /// The server answered 401. It waits to be resumed with a credential.
        ///
        /// A request that is not safe to repeat, such as a POST, fails instead if it was redirected to a GET that got
        /// the 401, since supplying a credential would send it again.
        public static let waitingForCredential = Self(rawValue: "waitingForCredential")
        /// The file is in place, or the server has accepted it.
        public static let succeeded = Self(rawValue: "succeeded")
        /// It failed, and will not be retried automatically. See ``FerryTransfer/error``.
        public static let failed = Self(rawValue: "failed")
        /// It was cancelled.
        public static let cancelled = Self(rawValue: "cancelled")

        /// Whether it has succeeded, failed or been cancelled.
        public var isFinished: Bool { self == .succeeded || self == .failed || self == .cancelled }

        /// The state's name.
        public var description: String { rawValue }

        /// Whether the transfer will continue without action from the app.
        var isActive: Bool { !isFinished && self != .paused && self != .waitingForCredential }
    }

    let record: Record

    /// The identifier to pass to the queue's methods.
    public var id: String { record.id }

    /// Its URL, without the user, password, query and fragment.
    public var url: URL { record.url }

    /// The file that is sent or saved. For a download into a folder it is the folder, until the file has a name.
    public var file: URL { URL(filePath: record.savedPath ?? record.path) }

    /// Whether it is an upload.
    public var isUpload: Bool { record.kind == .upload }

    /// The URL that the server gave a resumable upload, without any query, once it has succeeded.
    public var uploadURL: URL? { record.uploadURL }

    /// Whether `file` is this download's partial file, and the download may still resume from it.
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

    /// Its state.
    public var state: State { record.state }

    /// Its progress.
    public var progress: FerryTransferProgress {
        FerryTransferProgress(Tally(record), bytesPerSecond: record.bytesPerSecond ?? 0)
    }

    /// When a queued transfer is due: its earliest start, its next retry or its next repetition.
    public var nextStart: Date? { record.state == .queued ? record.start : nil }

    /// How many attempts in a row have failed without bringing new bytes.
    public var failureCount: Int { record.failureCount }

    /// Why the last attempt failed, with its code and message.
    public var error: FerryError? { record.failure?.error }

    /// The status of the last response.
    public var status: FerryStatus? { record.status.map { FerryStatus(code: $0) } }
}

/// A record that a transfer has ended.
///
/// A repeating download leaves one for each run that changed its file or failed, and keeps its latest 1,000.
public struct FerryTransferCompletion: Sendable, Identifiable {
    /// A sequence number that is never reused within a queue.
    public let id: Int64

    /// The transfer as it ended.
    public let transfer: FerryTransfer

    /// The first 64 KiB of the reply to an upload.
    public let reply: Data

    init(_ completion: Completion) {
        id = completion.number
        transfer = FerryTransfer(record: completion.record)
        reply = completion.reply
    }
}
