import FerryCore
import FoundationEssentials

/// Queries and changes in an upload's folder. Many servers refuse some of them, which is not an error.
extension Client {
    /// Nil if the file does not exist, or the server does not report on it.
    mutating func facts(of name: [UInt8]) async throws -> FileFacts? {
        let facts: FileFacts?
        do {
            facts = try await inspect(route.sibling(name))
        } catch let error where isRefusal(error) {
            // A server may still tell the date of a file that it does not let us read.
            facts = failed?.facts
        }
        return facts == FileFacts() ? nil : facts
    }

    /// Looks for `name` and its temporary files in the first `limit` bytes of the folder's listing.
    mutating func scanFolder(for name: [UInt8], limit: Int) async throws -> FolderScan {
        var scan = FolderScan(for: name)
        let listing: Transfer
        do {
            listing = try await listAll(in: route.folder)
        } catch let error where isRefusal(error) {
            return scan
        }
        defer { listing.interrupt(with: CancellationError()) }
        var count: Int = 0
        while count < limit {
            guard case .chunk(let chunk) = try await listing.next() else {
                scan.read(Data("\n".utf8))
                break
            }
            scan.read(chunk)
            count += chunk.count
        }
        return scan
    }

    /// Returns the server's reason if it refuses.
    @discardableResult
    mutating func run(_ command: FileCommand) async throws -> String? {
        try await start(.command(command), at: route.folder).refusal
    }

    /// Tests whether renaming is allowed. It uses a nonexistent file, because a real one could not be removed from a
    /// drop box.
    ///
    /// FTP has one code for a missing file and a forbidden command, so the wording decides. Unclear wording counts as
    /// yes.
    mutating func mayRename(_ unused: TemporaryName) async throws -> Bool {
        let other = TemporaryName(.part, for: route.name)
        guard let reason = try await run(.rename(unused.bytes, to: other.bytes))?.lowercased() else { return true }
        if ["500 ", "502 ", "504 "].contains(where: reason.hasPrefix) { return false }
        // libcurl repeats the paths, which may hold any word.
        let words: Substring = reason.split(separator: "\" failed:").last ?? ""
        let missing: [String] = ["no such", "not found", "exist"]
        let forbidden: [String] = ["denied", "permi", "privilege", "allowed", "forbidden", "disabled", "supported"]
        return missing.contains { words.contains($0) } || !forbidden.contains { words.contains($0) }
    }

    /// Whether the request's own path is a folder.
    mutating func targetIsFolder() async throws -> Bool {
        do {
            // On FTP this only changes to the folder. On SFTP it always succeeds, but only a folder has a date.
            let facts: FileFacts = try await inspect(route.asFolder)
            return !route.isSSH || facts.modified != nil
        } catch let error where isRefusal(error) {
            return false
        }
    }

    /// Replaces the request's file with `part` on a server whose rename does not overwrite, by moving the old file
    /// aside.
    ///
    /// Cancellation does not stop it, so that the file is not left under its backup's name. Returns the server's reason
    /// if it refuses.
    func swapIn(_ part: TemporaryName) async throws -> String? {
        let task = Task { [detached] in
            var client: Client = detached
            return try await client.moveAsideAndRename(part)
        }
        return try await task.value
    }

    private mutating func moveAsideAndRename(_ part: TemporaryName) async throws -> String? {
        var backups: [TemporaryName] = []
        var refusal: String?
        do {
            // Another upload can take the name while it is free, so this tries several times.
            for _ in 0..<8 {
                let backup = TemporaryName(.backup, for: route.name)
                backups.append(backup)
                if try await run(.rename(route.name, to: backup.bytes)) != nil { backups.removeLast() }
                refusal = try await run(.rename(part.bytes, to: route.name))
                if refusal == nil { break }
            }
        } catch {
            try await restore(backups.last, after: "\(error)")
            throw error
        }
        if let refusal { try await restore(backups.popLast(), after: refusal.quoted) }
        for backup in backups { _ = try? await run(.delete(backup.bytes)) }
        return refusal
    }

    private mutating func restore(_ backup: TemporaryName?, after failure: String) async throws {
        guard let backup else { return }
        do {
            if try await run(.rename(backup.bytes, to: route.name)) == nil { return }
        } catch {
            // Ignored, because the error below is more useful.
        }
        let name: String = backup.bytes[...].text.quoted
        throw FerryError(
            .uploadFailed, "Replacing the file failed, and the old one may now be named \(name): \(failure)")
    }
}
