import FerryClient
import FerryCore

/// Options for verifying, resuming, rate-limiting and saving a download.
///
/// ```swift
/// var options = FerryDownloadOptions()
/// options.isResumable = true
/// options.sha256 = release.checksum
/// try await session.download(from: release.url, to: file, options: options)
/// ```
///
/// Retries follow the request's or the session's `retryPolicy`. For a download the policy also covers a body that
/// breaks off or stalls, which is resumed. Only consecutive failures without new bytes count towards the limit, and
/// after 64 KiB of new bytes the next attempt starts without a delay.
public struct FerryDownloadOptions: Sendable {
    /// What a download into a folder does when the name that the server suggests is taken.
    public struct ExistingFile: RawRepresentable, Hashable, Sendable {
        /// A stable name, the same as that of the choice's property.
        public let rawValue: String

        /// Makes a choice from its name. One that is not known acts as ``fail``.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Saves as "name (1).ext", and so on up to 100,000. If one of those files has the same content, it is returned
        /// instead.
        public static let keepBoth = Self(rawValue: "keepBoth")
        /// Replaces the file. If the name is a symbolic link, this replaces the link and never its target.
        public static let replace = Self(rawValue: "replace")
        /// Throws `fileExists`, before the body is loaded.
        public static let fail = Self(rawValue: "fail")
    }

    /// The upper limit for ``connections``: 16.
    public static let maximumConnections: Int = 16

    // MARK: Checks

    /// The SHA-256 that the file must have, as 64 hexadecimal digits. Fails with `digestMismatch`.
    ///
    /// If the response has a `Content-Encoding`, Ferry saves whichever of the encoded and decoded bytes match.
    public var sha256: String?

    /// The media type that the response must have, such as "application/zip" or "image/*", which catches a sign-in
    /// page served in place of the file. Fails with `unexpectedMediaType`.
    public var expectedMediaType: String?

    // MARK: Finishing

    /// Whether progress is saved beside the destination, so that it survives a failure, cancellation or crash.
    ///
    /// Running the same download again then resumes it. ``FerryResumeData/discard()`` removes the saved progress.
    ///
    /// - Bytes are journaled within 0.2 seconds of being written, and those survive SIGKILL.
    /// - The file is synced every 5 seconds. Newer bytes have a CRC-32, and after a power loss they are fetched again
    ///   if it does not match.
    /// - A full disk throws `diskFull`, with resume data. For files over 256 KiB, the journal's space is reserved
    ///   first.
    /// - A second resumable download to the same path waits half a second for the first one's `flock`, and then throws
    ///   `destinationBusy`. A download that is not resumable uses its own partial file, and the last to finish wins.
    public var isResumable: Bool = false

    // MARK: Speed

    /// How many ranges to download in parallel, if the server allows it.
    ///
    /// The first request is an ordinary one. If the file has at least 512 KiB and is resumable, further connections
    /// take equal shares of it, and one that finishes takes over half of the largest remainder. Ranges overlap by up to
    /// 1 KiB, which is compared. If an extra connection fails, the others download its share. On HTTP/2 the ranges
    /// share one connection.
    ///
    /// A session's downloads share a limit of 6 connections per host, or this number if it is higher. A
    /// `maximumConnectionsPerHost` other than the default replaces that limit. Under the default, a suspended download
    /// does not count. If no waiting download has started for the idle timeout (60 seconds at most), and no download of
    /// known length has progressed in that time, the oldest stops counting. So a stuck or endless download delays the
    /// others only once.
    ///
    /// Over HTTP/2 or HTTP/3 the limit is 100 downloads, or `maximumConnectionsPerHost` if that is higher. After a
    /// redirect, the new host's limit applies. A waiting download fails only on cancellation or a total timeout.
    public var connections: Int = 1

    /// The maximum download speed. Downloads that are given the same instance share it.
    public var rateLimit: FerryRateLimit?

    // MARK: The earlier file

    /// Whether to replace an existing file only if the server's differs. See ``FerryResponse/isFileUnchanged``.
    ///
    /// The file's validators are stored in an extended attribute, and make the next request conditional. If there are
    /// none, or the file was modified locally, it is downloaded and compared.
    public var replacesOnlyIfChanged: Bool = false

    /// What a download into a folder does when the suggested name is taken. A download to a file always replaces it.
    public var existingFile: ExistingFile = .keepBoth

    // MARK: For the CLI and the transfer queue

    /// Whether a download to a file may replace that file. If not, it throws `fileExists`.
    package var replacesDestination: Bool = true

    /// Whether an existing file at the destination is treated as the start of the download, as with curl's `-C -`.
    package var continuesDestination: Bool = false

    /// Whether the file gets the time in `Last-Modified`, as with curl's `-R`.
    package var usesRemoteTime: Bool = false

    /// The journal of the transfer queue that runs it. While that exists, its partial file is not a leftover.
    package var queueJournal: String?

    /// The download's place in a list, which then decides its name in the folder.
    package var listEntry: DownloadList.Entry?

    /// The timeout for each attempt, counted from when it gets a connection slot. Fails with `totalTimedOut`.
    package var attemptTimeout: Duration?

    /// The umask for a new file, when another process has requested the download.
    package var umask: UInt32 = 0

    /// Makes the default options: one connection, and no partial file after a failure.
    public init() {}

    /// Throws `invalidConfiguration` for a value out of range.
    package func validate() throws(FerryError) {
        let rules: KeyValuePairs<String, Bool> = [
            "A SHA-256 is 64 hexadecimal digits": sha256 == nil || digest != nil,
            "A download must use 1 to \(Self.maximumConnections) connections":
                (1...Self.maximumConnections).contains(connections),
            "A rate limit must be at least 1 byte per second": rateLimit?.bytesPerSecond ?? 1 > 0,
            "A media type must have the form type/subtype": expectedMediaType?.contains("/") != false,
        ]
        if let broken = rules.first(where: { !$0.value }) { throw FerryError(.invalidConfiguration, broken.key) }
    }

    var digest: FileDigest? { sha256.flatMap(FileDigest.init(sha256:)) }

    func accepts(mediaType: String?) -> Bool {
        guard let expected = expectedMediaType.map({ ParameterizedValue($0).type }), expected != "*/*" else {
            return true
        }
        return expected.hasSuffix("/*") ? mediaType?.hasPrefix(expected.dropLast()) == true : mediaType == expected
    }
}

extension FerryError.Code {
    /// A downloaded file does not have the SHA-256 that was given, or the server's `Repr-Digest`.
    public static let digestMismatch = Self(rawValue: "digestMismatch")
    /// The response does not have the media type that was expected.
    public static let unexpectedMediaType = Self(rawValue: "unexpectedMediaType")
    /// The name that the server suggests is taken.
    public static let fileExists = Self(rawValue: "fileExists")
    /// Another resumable download, in this process or another, is writing to the same destination, or
    /// another run of the same upload is under way.
    public static let destinationBusy = Self(rawValue: "destinationBusy")
    /// Resume data is damaged or needs a URL, or it or a partial file was written by a newer version of Ferry.
    public static let invalidResumeData = Self(rawValue: "invalidResumeData")
}
