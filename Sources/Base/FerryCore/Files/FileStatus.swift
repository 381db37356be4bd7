import FerryPlatform

/// Nil, with `errno` set, if there is no such file.
package func fileStatus(at path: String, followingLinks: Bool = false) -> stat? {
    var status: stat = stat()
    return (followingLinks ? stat(path, &status) : lstat(path, &status)) == 0 ? status : nil
}

extension stat {
    package var isRegular: Bool { st_mode & S_IFMT == S_IFREG }
    package var isFolder: Bool { st_mode & S_IFMT == S_IFDIR }

    /// Whether `path` names the file that this describes.
    package func isOfFile(at path: String) -> Bool {
        fileStatus(at: path).map { $0.st_ino == st_ino && $0.st_dev == st_dev } == true
    }
}

extension OpenFile {
    package var status: stat? {
        var status: stat = stat()
        return fstat(descriptor, &status) == 0 ? status : nil
    }

    /// Whether `path` still names this file.
    package func isAt(_ path: String) -> Bool { status?.isOfFile(at: path) == true }
}
