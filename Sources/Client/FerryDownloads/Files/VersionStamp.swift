import FerryClient
import FerryCore
import FerryPlatform

/// Which version of which URL a file is, kept in an extended attribute for the next conditional download.
///
/// On a file system without extended attributes, that download fetches the file and compares it. Reading and writing
/// block.
struct VersionStamp: Sendable, Codable {
    private static let attribute: String = "user.ferry.version"

    private var version: Int = 1
    private let source: String
    private let entityTag: String?
    private let lastModified: String?
    /// The file's size and time, used to detect local changes.
    private var state: [Int64] = []

    init(source: String, headers: FerryHeaders) {
        self.source = source
        entityTag = headers["etag"]
        lastModified = headers.strongLastModified
    }

    /// Nil unless the file came from `source` and is unmodified.
    init?(of path: String, source: String) {
        guard let stamp = Self.read(at: path), stamp.source == source, stamp.state == Self.state(of: path),
            stamp.entityTag != nil || stamp.lastModified != nil
        else { return nil }
        self = stamp
    }

    /// The fingerprint of the URL that the file came from, even if it has been changed since.
    static func source(of path: String) -> String? { read(at: path)?.source }

    /// A date is sent only if there is no entity tag, because it would hide a file that was replaced by an older one.
    func addConditions(to headers: inout FerryHeaders) {
        if let entityTag { headers["If-None-Match"] = entityTag } else { headers["If-Modified-Since"] = lastModified }
    }

    func write(to path: String) {
        var stamp: VersionStamp = self
        stamp.state = Self.state(of: path)
        if let data = try? JSONEncoder().encode(stamp) { FileSystem.setAttribute(Self.attribute, of: path, to: data) }
    }

    private static func read(at path: String) -> VersionStamp? {
        guard let data = FileSystem.attribute(attribute, of: path),
            let stamp = try? JSONDecoder().decode(Self.self, from: data)
        else {
            return nil
        }
        return stamp.version == 1 ? stamp : nil
    }

    private static func state(of path: String) -> [Int64] {
        fileStatus(at: path).map {
            [Int64($0.st_size), Int64($0.modificationTime.tv_sec), Int64($0.modificationTime.tv_nsec)]
        } ?? []
    }
}
