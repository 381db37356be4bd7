import Ferry
import FoundationEssentials
import Synchronization

/// Keeps one chat's draft and unsent messages in the ``DraftFile``.
final class DraftStore: Sendable {
    /// The draft and unsent messages that the previous chat in this room left.
    let restored: DraftFile.Entry

    private let wanted: Mutex<DraftFile.Entry>
    /// What this chat last wrote. Its lock is held while writing, so that an older state never replaces a newer one.
    private let written: Mutex<DraftFile.Entry>

    init(for place: DraftFile.Place) async throws {
        let entry: DraftFile.Entry = try await BlockingPool.disk.runAbandonably { try DraftFile.entry(for: place) }
        restored = entry
        wanted = Mutex(entry)
        written = Mutex(entry)
    }

    /// Writes only what has changed, so that another chat in the same room keeps its own unsent messages.
    ///
    /// It finishes even if the caller is cancelled, which is how a chat is interrupted.
    func save(draft: String, unsent: [DraftFile.Unsent]) async throws {
        wanted.withLock { $0 = DraftFile.Entry(place: restored.place, draft: draft, unsent: unsent) }
        try await Task { try await BlockingPool.disk.run { try self.write() } }.value
    }

    private func write() throws {
        try written.withLock { old in
            let new: DraftFile.Entry = wanted.withLock { $0 }
            guard new != old else { return }
            let oldKeys = Set(old.unsent.map(\.key))
            let sentKeys: Set<UUID> = oldKeys.subtracting(new.unsent.map(\.key))
            try DraftFile.update(new.place) { entry in
                if new.draft != old.draft { entry.draft = new.draft }
                entry.unsent.removeAll { sentKeys.contains($0.key) }
                entry.unsent += new.unsent.filter { !oldKeys.contains($0.key) }
            }
            old = new
        }
    }
}
