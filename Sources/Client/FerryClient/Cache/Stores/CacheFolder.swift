import FerryCore
import FerryPlatform

/// The folder that a disk cache owns. Its calls block.
///
///     ferry-cache-1/
///         ledger                   the size of all entries
///         drafts/RANDOM            a response that is being written, locked by its writer
///         entries/URL/VARIANT      a response, under the digests of its URL and variant
struct CacheFolder: Sendable {
    /// An entry's file, as a listing finds it.
    struct Item {
        let path: String
        let cost: Int64
        let lastUse: Int64

        init?(path: String) {
            guard let status = fileStatus(at: path) else { return nil }
            self.path = path
            cost = CacheFolder.cost(ofFile: Int64(status.st_size))
            lastUse = Int64(status.modificationTime.tv_sec) &* 1_000_000_000 &+ Int64(status.modificationTime.tv_nsec)
        }
    }

    private static let blockSize: Int64 = 4096

    private let parent: String
    let root: String

    init(parent: String) {
        self.parent = parent
        root = "\(parent)/ferry-cache-\(EntryFile.version)"
    }

    var ledger: String { root + "/ledger" }
    var drafts: String { root + "/drafts" }
    var entries: String { root + "/entries" }

    /// What a file of `size` bytes takes on a usual file system, with its URL's folder.
    static func cost(ofFile size: Int64) -> Int64 { (min(size, .max / 4) / blockSize + 2) * blockSize }

    /// Makes the folder if it is missing, as it may be at any time, and sees that it is private.
    ///
    /// - Returns: False if the disk is full or failing.
    func prepare() throws(FerryError) -> Bool {
        var found: stat? = fileStatus(at: root)
        if found == nil, errno == ENOENT, makePrivateFolders(at: root) { found = fileStatus(at: root) }
        guard let status = found else {
            let failure: Int32 = errno
            guard [EACCES, EPERM, EROFS, ENOTDIR, ENOENT, ELOOP, ENAMETOOLONG].contains(failure) else { return false }
            throw .file(.invalidConfiguration, "keep a cache in", parent, errno: failure)
        }
        // Whoever could write here could answer for any server.
        guard status.isFolder, status.st_uid == geteuid() else {
            throw FerryError(.invalidConfiguration, "The cache \(root.quoted) is not a folder that this user owns")
        }
        if status.st_mode & 0o777 != 0o700 { chmod(root, 0o700) }
        return true
    }

    /// The paths of what is directly in `folder`.
    func contents(of folder: String) -> [String] {
        // A link is not followed, so that nothing outside the cache is ever removed.
        guard fileStatus(at: folder)?.isFolder == true else { return [] }
        return ((try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []).map { "\(folder)/\($0)" }
    }

    func items(in folder: String) -> [Item] { contents(of: folder).compactMap(Item.init) }

    /// The entries of one URL. Its folder is removed if there are none.
    func tidiedItems(in shelf: String) -> [Item] {
        let found: [Item] = items(in: shelf)
        if found.isEmpty, rmdir(shelf) != 0 { unlink(shelf) }
        return found
    }

    /// Makes one of the cache's own folders, in place of any file of that name.
    func make(_ folder: String) {
        if mkdir(folder, 0o700) != 0, errno == EEXIST, unlink(folder) == 0 { mkdir(folder, 0o700) }
    }

    /// Removes an entry's file, and its URL's folder if that leaves it empty. Returns the bytes that this frees.
    func remove(_ item: Item) -> Int64 {
        guard unlink(item.path) == 0 || rmdir(item.path) == 0 else { return 0 }
        if let slash = item.path.utf8.lastIndex(of: UInt8(ascii: "/")) { rmdir(String(item.path[..<slash])) }
        return item.cost
    }

    /// Removes the drafts whose writers have died.
    func removeOrphans() {
        for path in contents(of: drafts) {
            guard let file = OpenFile(inCache: path), flock(file.descriptor, LOCK_EX | LOCK_NB) == 0 else { continue }
            withExtendedLifetime(file) { _ = unlink(path) }
        }
    }
}

extension OpenFile {
    /// Opens for reading and writing. Follows no link, and waits for no pipe.
    convenience init?(inCache path: String, flags: Int32 = 0) {
        let descriptor: Int32 = retryingInterrupts {
            open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK | flags, 0o600)
        }
        guard descriptor >= 0 else { return nil }
        self.init(descriptor: descriptor, path: path)
    }
}
