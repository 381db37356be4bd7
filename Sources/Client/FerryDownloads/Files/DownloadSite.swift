import FerryClient
import FerryCore
import FerryPlatform

/// A download's destination, resolved on disk. Creating one blocks.
struct DownloadSite: Sendable {
    let place: DownloadPlace
    /// Ends in a slash.
    let folder: String
    /// The destination, with symbolic links resolved. Nil for a download into a folder, where the server names the
    /// file.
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
            file = nil
            mode = nil
            isDevice = false
        } else {
            let existing: stat? = fileStatus(at: place.path, followingLinks: true)
            if existing == nil, errno != ENOENT { throw .file(.cannotWriteFile, "write", place.path) }
            let path: String = StagedFile.pathBehindLinks(place.path)
            let slash: String.Index? = path.utf8.lastIndex(of: UInt8(ascii: "/"))
            folder = StagedFile.folder(of: path)
            name = slash.map { String(decoding: path.utf8[$0...].dropFirst(), as: UTF8.self) } ?? path
            file = path
            mode = existing.map { $0.st_mode & 0o777 }
            isDevice = existing?.isRegular == false
        }
        // No name that a server suggests starts with a dot.
        let stem: String = "\(folder).ferry-\(place.key ?? fingerprint(of: name))"
        partPath = stem + ".part"
        journalPath = stem + ".journal"
    }
}
