import FerryClient
import FerryCore

/// How a download is checked, paced, kept and put in place.
///
/// ```swift
/// var options = FerryDownloadOptions()
/// options.isResumable = true
/// options.sha256 = release.checksum
/// try await session.download(from: release.url, to: file, options: options)
/// ```
///
/// Retries follow the request's or the session's `retryPolicy`. For a download it also covers a body that breaks off,
/// which goes on from where it stopped, and its limit counts only failures in a row that brought no new bytes.
public struct FerryDownloadOptions: Sendable {
    /// What a download into a folder does when the name that the server suggests is taken.
    public struct ExistingFile: RawRepresentable, Hashable, Sendable {
        /// A stable name, the same as that of the choice's property.
        public let rawValue: String

        /// Makes a choice from its name. One that is not known acts as ``fail``.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Saves as "name (1).ext", and so on. A file that already has the same bytes is not copied again.
        public static let keepBoth: Self = Self(rawValue: "keepBoth")
        /// Replaces the file.
        public static let replace: Self = Self(rawValue: "replace")
        /// Throws `fileExists`, before the body is loaded.
        public static let fail: Self = Self(rawValue: "fail")
    }

    /// The most that ``connections`` can be: 16.
    public static let maximumConnections: Int = 16

    // MARK: Checks

    /// The SHA-256 that the file must have, as 64 hexadecimal digits. Fails with `digestMismatch`.
    ///
    /// If the response has a `Content-Encoding`, the encoded or the decoded bytes are saved, whichever have it.
    public var sha256: String?

    /// The media type that the response must have, such as "application/zip" or "image/*", which catches a sign-in
    /// page served in place of the file. Fails with `unexpectedMediaType`.
    public var expectedMediaType: String?

    // MARK: Finishing

    /// Whether progress is kept beside the destination, through failure, cancellation and the death of the process.
    ///
    /// The same download then goes on from there when it is run again. ``FerryResumeData/discard()`` removes it.
    public var isResumable: Bool = false

    // MARK: Speed

    /// How many ranges are loaded at once, where the server allows it.
    ///
    /// A session's downloads use at most 6 connections to a host together, or this many if that is more. A
    /// `maximumConnectionsPerHost` other than the default takes the place of that limit.
    public var connections: Int = 1

    /// The most bytes a second. Downloads that are given the same limit share it.
    public var rateLimit: FerryRateLimit?

    // MARK: The earlier file

    /// Whether an earlier file stays untouched unless the server's differs. See ``FerryResponse/isFileUnchanged``.
    public var replacesOnlyIfChanged: Bool = false

    /// What a download into a folder does when the suggested name is taken. One to a file always replaces it.
    public var existingFile: ExistingFile = .keepBoth

    // MARK: For the command and the queue

    /// Whether a download to a file may replace that file. If not, it throws `fileExists`.
    package var replacesDestination: Bool = true

    /// Whether a file at the destination is taken for the start of the download, as with curl's `-C -`.
    package var continuesDestination: Bool = false

    /// Whether the file gets the time in `Last-Modified`, as with curl's `-R`.
    package var usesRemoteTime: Bool = false

    /// The journal of the transfer queue that runs it. While that exists, its partial file is not a leftover.
    package var queueJournal: String?

    /// The download's place in a list, which then decides its name in the folder.
    package var listEntry: DownloadList.Entry?

    /// The limit for each try, which starts once that may use a connection. Fails with `totalTimedOut`.
    package var attemptTimeout: Duration?

    /// The permissions that a new file must not have, where another process has asked for the download.
    package var umask: UInt32 = 0

    /// Makes the options of a plain download: one connection, and nothing left behind.
    public init() {}

    /// Throws `invalidConfiguration` for a value out of range.
    package func validate() throws(FerryError) {
        let rules: KeyValuePairs<String, Bool> = [
            "A SHA-256 is 64 hexadecimal digits": sha256 == nil || digest != nil,
            "A download takes 1 to \(Self.maximumConnections) connections":
                (1...Self.maximumConnections).contains(connections),
            "A rate limit is at least 1 byte a second": rateLimit?.bytesPerSecond ?? 1 > 0,
            "A media type has the form type/subtype": expectedMediaType?.contains("/") != false,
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
    public static let digestMismatch: Self = Self(rawValue: "digestMismatch")
    /// The response does not have the media type that was expected.
    public static let unexpectedMediaType: Self = Self(rawValue: "unexpectedMediaType")
    /// The name that the server suggests is taken.
    public static let fileExists: Self = Self(rawValue: "fileExists")
    /// Another resumable download, in this process or another, is writing to the same destination, or
    /// another run of the same upload is under way.
    public static let destinationBusy: Self = Self(rawValue: "destinationBusy")
    /// Resume data is damaged or needs a URL, or it or a partial file was written by a newer version of Ferry.
    public static let invalidResumeData: Self = Self(rawValue: "invalidResumeData")
}
