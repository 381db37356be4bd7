internal import CLinux
import FerryCore
import FoundationEssentials
import Glibc

/// Which version of which URL a file is, kept in an extended attribute for the next conditional download.
///
/// Where the file system has none, that download loads the file and compares it. Reading and writing block.
struct VersionStamp: Sendable, Codable {
    private static let attribute: String = "user.ferry.version"

    private var version: Int = 1
    private let source: String
    private let entityTag: String?
    private let lastModified: String?
    /// The file's size and time, by which a change made here is noticed.
    private var state: [Int64] = []

    init(source: String, headers: FerryHeaders) {
        (self.source, entityTag, lastModified) = (source, headers["etag"], headers.strongLastModified)
    }

    /// Nil unless the file is still as it came from `source`.
    init?(of path: String, source: String) {
        var bytes: [UInt8] = Array(repeating: 0, count: 4096)
        let count: Int = ferry_getxattr(path, Self.attribute, &bytes, UInt(bytes.count))
        guard count > 0, let stamp = try? JSONDecoder().decode(Self.self, from: Data(bytes[..<count])),
            stamp.version == 1, stamp.source == source, stamp.state == Self.state(of: path),
            stamp.entityTag != nil || stamp.lastModified != nil
        else { return nil }
        self = stamp
    }

    /// A date is sent only for want of a tag, as it would hide a file that was replaced by an older one.
    func addConditions(to headers: inout FerryHeaders) {
        if let entityTag { headers["If-None-Match"] = entityTag } else { headers["If-Modified-Since"] = lastModified }
    }

    func write(to path: String) {
        var stamp: VersionStamp = self
        stamp.state = Self.state(of: path)
        _ = try? JSONEncoder().encode(stamp).withUnsafeBytes {
            ferry_setxattr(path, Self.attribute, $0.baseAddress, UInt($0.count), 0)
        }
    }

    private static func state(of path: String) -> [Int64] {
        fileStatus(at: path).map { [Int64($0.st_size), Int64($0.st_mtim.tv_sec), Int64($0.st_mtim.tv_nsec)] } ?? []
    }
}
