import FerryCore
import FoundationEssentials

/// A file, folder or link in the listing of an FTP or SFTP folder.
///
/// ```swift
/// for entry in try await session.data(for: .listing(of: folder)).remoteEntries() where entry.kind == .file {
///     try await session.download(from: entry.url, into: destination)
/// }
/// ```
public struct FerryRemoteEntry: Hashable, Sendable {
    /// What an entry is.
    public struct Kind: Hashable, Sendable, CustomStringConvertible {
        /// The kind's name.
        public let description: String

        /// A regular file.
        public static let file = Self(description: "file")
        /// A folder.
        public static let directory = Self(description: "directory")
        /// A symbolic link.
        public static let symbolicLink = Self(description: "symbolicLink")
        /// Anything else, such as a device or a pipe.
        public static let other = Self(description: "other")
    }

    /// The name, decoded as UTF-8. It is never `.` or `..` and contains no slash, but it is untrusted text: sanitise it
    /// before printing it to a terminal.
    public let name: String

    /// The entry's URL, which is correct even if the name is not UTF-8. A folder's URL ends in a slash.
    public let url: URL

    /// Whether it is a file, a folder or a link.
    public let kind: Kind

    /// The size in bytes, where the listing gives one.
    public let size: Int64?

    /// When it last changed. Only MLSD is exact: other listings give the server's local time, which is read as UTC.
    public let modificationDate: Date?

    /// The Unix permission bits, where the listing gives them.
    public let permissions: Int?

    /// What a link points to, where the listing says.
    public let linkTarget: String?
}

extension FerryRequest {
    private struct WantsEntries {}

    /// A request for the listing of an FTP or SFTP folder, in the most precise format that the server supports.
    ///
    /// On FTP it tries MLSD, then `LIST -a`, which includes names that start with a dot, and then LIST.
    public static func listing(of folder: URL) -> FerryRequest {
        var request = FerryRequest(url: folder)
        request.attachments[WantsEntries.self] = WantsEntries()
        return request
    }

    var wantsEntries: Bool { attachments[WantsEntries.self] != nil }
}

extension FerryResponse<Data> {
    /// Parses the listing of an FTP or SFTP folder, in the server's order. It reads MLSD, Unix and DOS formats.
    ///
    /// - Throws: `decodingFailed` for a line in an unknown format or a name with a slash, so that no entry is silently
    ///   skipped.
    public func remoteEntries() throws -> [FerryRemoteEntry] {
        let isFacts: Bool = headers["content-type"] == ListingParser.factsMediaType
        return try ListingParser(folder: url, now: Date()).entries(in: body, areFacts: isFacts)
    }
}
