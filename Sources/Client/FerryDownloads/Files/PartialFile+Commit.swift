import FerryClient
import FerryCore
import FerryPlatform

extension PartialFile {
    struct Outcome: Sendable {
        /// The file's name in the folder.
        let name: String
        let isUnchanged: Bool
    }

    /// Syncs the whole file, puts it in place, and closes it.
    func commit(as name: String, options: FerryDownloadOptions, stamp: VersionStamp?, modified: Date?) throws -> Outcome
    {
        guard let keeper else { return Outcome(name: name, isUnchanged: false) }
        let length: Int64 = held.size
        guard let status = file.status, status.isOfFile(at: site.partPath), Int64(status.st_size) >= length else {
            throw FerryError.partialFileShrank(file)
        }
        // Bytes that were written but never journaled may lie beyond the end.
        if Int64(status.st_size) > length, ftruncate(file.descriptor, off_t(length)) != 0 {
            throw FerryError.file(.cannotWriteFile, "write", file.path)
        }
        if let modified { file.setModificationDate(modified) }
        let replaces: Bool = site.file != nil ? options.replacesDestination : options.existingFile == .replace
        let keepsBoth: Bool = site.file == nil && options.existingFile == .keepBoth
        let entry: DownloadList.Entry? = options.listEntry
        let name: String = keepsBoth ? name : entry?.claimedName ?? name
        var isSynced: Bool = false

        func place(as name: String) throws -> Outcome? {
            if keepsBoth, entry?.share(name) == false { return nil }
            let path: String = site.file ?? site.folder + name
            let existing: stat? = fileStatus(at: path)
            let isUnchanged: Bool = try (keepsBoth || options.replacesOnlyIfChanged) && isEqual(to: path, existing)
            if !isUnchanged {
                guard replaces || existing == nil else { return nil }
                if !isSynced { try keeper.sync() }
                isSynced = true
                guard try move(to: path, replacing: replaces) else { return nil }
            }
            stamp?.write(to: path)
            entry?.notePlaced()
            if !isUnchanged, let existing, existing.isRegular { fchmod(file.descriptor, existing.st_mode & 0o777) }
            close(keeping: false, isRenamed: !isUnchanged)
            // The file is whole and in place whether or not its folder can be synced.
            if !isUnchanged { try? OpenFile(reading: site.folder).sync() }
            return Outcome(name: name, isUnchanged: isUnchanged)
        }

        func place(asAnyOf copies: some Sequence<Int>) throws -> Outcome? {
            for copy in copies {
                if let outcome = try place(as: FileName.numbered(name, copy)) { return outcome }
            }
            return nil
        }

        if let outcome = try place(asAnyOf: 0..<(keepsBoth ? CopyIndex.start : 1)) { return outcome }
        if keepsBoth {
            let copies: CopyIndex.Numbers =
                entry?.copyNumbers(for: file, named: name, in: site.folder)
                ?? CopyIndex.shared(for: name, in: site.folder).numbers(for: file, named: name, in: site.folder) { _ in
                    false
                }
            if let outcome = try place(asAnyOf: copies.alike) { return outcome }
            if let claimed = entry?.claimedName, let outcome = try place(as: claimed) { return outcome }
            if let outcome = try place(asAnyOf: copies.free) { return outcome }
        }
        throw FerryError.fileExists(site.file ?? site.folder + name)
    }

    /// Returns false if the name is taken and must not be replaced.
    private func move(to path: String, replacing: Bool) throws(FerryError) -> Bool {
        let result: Int32 =
            replacing ? rename(site.partPath, path) : FileSystem.renameExclusively(site.partPath, to: path)
        guard result == 0 || (!replacing && errno == EEXIST) else { throw .file(.cannotWriteFile, "write", path) }
        return result == 0
    }

    private func isEqual(to path: String, _ status: stat?) throws -> Bool {
        guard let status, status.isRegular, Int64(status.st_size) == held.size, let other = try? OpenFile(reading: path)
        else { return false }
        return try file.scan(0..<held.size) { data, offset in data == (try? other.read(upTo: data.count, at: offset)) }
    }
}

extension FileName {
    /// "name (1).tar.gz" for the first copy of "name.tar.gz", within the length that a name can have.
    package static func numbered(_ name: String, _ copy: Int) -> String {
        guard copy > 0 else { return name }
        var dot: String.Index = name.suffix(17).lastIndex(of: ".") ?? name.endIndex
        if name[..<dot].hasSuffix(".tar") { dot = name.index(dot, offsetBy: -4) }
        let suffix: String = " (\(copy))\(name[dot...])"
        var stem: Substring = name[..<dot]
        while !stem.isEmpty, stem.utf8.count + suffix.utf8.count > 255 { stem.removeLast() }
        return stem + suffix
    }
}

extension FerryError {
    static func fileExists(_ path: String) -> FerryError { FerryError(.fileExists, "\(path.quoted) already exists") }
}
