import FerryCore
import FoundationEssentials
import Glibc

/// Where a download goes, as its caller named it.
struct DownloadPlace: Hashable, Sendable, Codable {
    let path: String
    let isFolder: Bool
    /// What its partial file is named after; nil for the destination's name.
    let key: String?

    /// A download that is not resumable gets a partial file that no other will look for.
    init(file: URL, isResumable: Bool) throws(FerryError) {
        (path, isFolder) = (try file.filePath(or: .cannotWriteFile), false)
        key = isResumable ? nil : randomFingerprint()
    }

    init(folder: URL, source: String, isResumable: Bool) throws(FerryError) {
        (path, isFolder) = (try folder.filePath(or: .cannotWriteFile), true)
        key = isResumable ? source : randomFingerprint()
    }

    var isWellFormed: Bool {
        path.utf8.first == UInt8(ascii: "/") && !path.utf8.contains(0)
            && key.map { $0.utf8.count == 32 && $0.utf8.allSatisfy { $0.hexValue != nil } } ?? !isFolder
    }
}

/// A download's place as it is found on the disk. Making one blocks.
struct DownloadSite: Sendable {
    let place: DownloadPlace
    /// Ends in a slash.
    let folder: String
    /// The destination, past any symbolic link; nil in a folder, where the server names it.
    let file: String?
    /// The permissions of the file that will be replaced.
    let mode: mode_t?
    /// A device or pipe such as /dev/null cannot be renamed over, and is written in order.
    let isDevice: Bool
    let partPath: String
    let journalPath: String

    init(_ place: DownloadPlace) throws(FerryError) {
        self.place = place
        var name: String = ""
        if place.isFolder {
            folder = place.path.utf8.last == UInt8(ascii: "/") ? place.path : place.path + "/"
            (file, mode, isDevice) = (nil, nil, false)
        } else {
            let existing: stat? = fileStatus(at: place.path, followingLinks: true)
            if existing == nil, errno != ENOENT { throw .file(.cannotWriteFile, "write", place.path) }
            let path: String = StagedFile.pathBehindLinks(place.path)
            let slash: String.Index? = path.utf8.lastIndex(of: UInt8(ascii: "/"))
            folder = slash.map { String(decoding: path.utf8[...$0], as: UTF8.self) } ?? "./"
            name = slash.map { String(decoding: path.utf8[$0...].dropFirst(), as: UTF8.self) } ?? path
            (file, mode, isDevice) = (path, existing.map { $0.st_mode & 0o777 }, existing?.isRegular == false)
        }
        // No name that a server suggests starts with a dot.
        let stem: String = "\(folder).ferry-\(place.key ?? fingerprint(of: name))"
        (partPath, journalPath) = (stem + ".part", stem + ".journal")
    }
}

/// Nil, with `errno` set, if there is no such file.
func fileStatus(at path: String, followingLinks: Bool = false) -> stat? {
    var status: stat = stat()
    return (followingLinks ? stat(path, &status) : lstat(path, &status)) == 0 ? status : nil
}

extension stat {
    var isRegular: Bool { st_mode & S_IFMT == S_IFREG }

    /// Whether `path` names the file that this describes.
    func isOfFile(at path: String) -> Bool {
        fileStatus(at: path).map { $0.st_ino == st_ino && $0.st_dev == st_dev } == true
    }
}

extension OpenFile {
    var status: stat? {
        var status: stat = stat()
        return fstat(descriptor, &status) == 0 ? status : nil
    }

    /// Whether `path` still names this file.
    func isAt(_ path: String) -> Bool { status?.isOfFile(at: path) == true }

    /// Opens what an earlier download left; nil if there is nothing.
    ///
    /// Its name can be foreseen, so in a shared folder a link or another user's file may have been planted there.
    static func leftover(at path: String, reportedAs name: String) throws(FerryError) -> OpenFile? {
        let descriptor: Int32 = retryingInterrupts { open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) }
        if descriptor < 0, errno == ENOENT { return nil }
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "open", path) }
        let file: OpenFile = OpenFile(descriptor: descriptor, path: name)
        // Some file systems give every file to the owner of the mount.
        let folder: String = String(path[..<(path.lastIndex(of: "/") ?? path.startIndex)]) + "/"
        guard let status = file.status, status.isRegular, status.st_nlink <= 1,
            status.st_uid == geteuid() || status.st_uid == fileStatus(at: folder, followingLinks: true)?.st_uid
        else { throw FerryError(.cannotWriteFile, "Cannot use \(path.quoted): it is a link, or another user's file") }
        return file
    }

    /// Makes a new file; nil if the name is taken.
    static func create(at path: String, mode: mode_t, reportedAs name: String) throws(FerryError) -> OpenFile? {
        let descriptor: Int32 = retryingInterrupts { open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, mode) }
        if descriptor < 0, errno == EEXIST { return nil }
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "write", name) }
        return OpenFile(descriptor: descriptor, path: name)
    }

    /// Reads `range` in pieces, until `body` returns false. Returns whether all of it was there and was accepted.
    func scan(_ range: Range<Int64>, _ body: (Data, Int64) throws -> Bool) throws -> Bool {
        var position: Int64 = range.lowerBound
        while position < range.upperBound {
            let data: Data = try read(upTo: Int(min(range.upperBound - position, 96 << 10)), at: position)
            guard !data.isEmpty, try body(data, position) else { return false }
            position += Int64(data.count)
        }
        return true
    }
}
