import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// Downloads that were requested together. None may overwrite or claim another's file. Its calls block.
///
/// Those that share a name are numbered in the order that they were added, whichever finishes first.
///
/// A file gets its name once every earlier URL has responded or failed. In `ferry download`, up to 64 finished files
/// can wait for that while others download. A URL that fails before the server names its file reserves the name at the
/// end of its path.
package final class DownloadList: Sendable {
    /// One download into a folder. Put it in the download's options, and call ``pass()`` when that has ended.
    package struct Entry: Sendable {
        /// Called when the file is whole and has to wait for earlier entries, so that another download can start.
        package var onWait: (@Sendable () -> Void)?

        fileprivate let list: DownloadList
        fileprivate let index: Int

        /// The name that no other entry will use, once that is known.
        package var claimedName: String? { list.names.withLock { $0.claimedName(of: index) } }

        /// Marks the entry as started, so that it does not wait for earlier entries that have not started.
        package func start() { list.names.withLock { $0.start(index) } }

        /// Stops later entries from waiting for this one. If it has no file yet, a name is reserved for it.
        package func pass() { list.names.withLock { $0.pass(index) } }

        /// The name under which an earlier run probably saved it, or nil if another entry has that name.
        var likelyName: String? { list.names.withLock { $0.likelyName(of: index) } }

        /// Records the name from the response, and returns a promise to await before moving the file into place.
        @discardableResult
        func suggest(_ name: String) -> Promise<Void>? {
            list.names.withLock { names in
                names.suggest(name, for: index)
                return names.readiness(of: index)
            }
        }

        /// Whether a download that keeps both files may use `name`.
        func share(_ name: String) -> Bool { list.names.withLock { $0.share(name, with: index) } }

        /// The numbered copies of `name` that `file` may equal, and then those that may be free.
        func copyNumbers(for file: OpenFile, named name: String, in folder: String) -> CopyIndex.Numbers {
            list.names.withLock { $0.copyIndex(of: name, for: index) }
                .numbers(for: file, named: name, in: folder) { copy in
                    list.names.withLock { !$0.isOpen(copy, to: index) }
                }
        }

        func notePlaced() { list.names.withLock { $0.notePlaced(index) } }
    }

    private let names = Mutex(ListNames())
    private let canonicalFolders = Mutex<[URL: String]>([:])

    package init() {}

    /// Stops every entry from using a path, such as one that the caller has chosen for another download.
    package func reserve(_ file: URL) {
        let path: String = file.canonicalPath
        names.withLock { $0.reserve(path) }
    }

    package func add(_ url: URL, into folder: URL, existingFile: FerryDownloadOptions.ExistingFile) -> Entry {
        let path: String = canonicalFolders.withLock { $0[folder] } ?? folder.canonicalPath
        canonicalFolders.withLock { $0[folder] = path }
        let index: Int = names.withLock { names in
            names.add(
                source: url.sourceFingerprint, nameInURL: FileName.suggested(disposition: nil, url: url),
                folder: path == "/" ? path : path + "/", keepsBoth: existingFile == .keepBoth)
        }
        return Entry(list: self, index: index)
    }
}

extension URL {
    /// A file's path without links and dots, which is the same for all ways to spell it. The file need not exist.
    package var canonicalPath: String {
        var existing: [Substring] = absoluteURL.path(percentEncoded: false).split(separator: "/")
        var missing: [Substring] = []
        while !existing.isEmpty, fileStatus(at: "/" + existing.joined(separator: "/"), followingLinks: true) == nil {
            missing.append(existing.removeLast())
        }
        var parts: [Substring] = StagedFile.pathBehindLinks("/" + existing.joined(separator: "/")).split(separator: "/")
        for part in missing.reversed() where part != "." {
            if part == ".." { _ = parts.popLast() } else { parts.append(part) }
        }
        return "/" + parts.joined(separator: "/")
    }
}
