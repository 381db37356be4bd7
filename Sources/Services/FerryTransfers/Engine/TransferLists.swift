import Ferry
import FoundationEssentials

/// The lists that an engine's downloads were added in, which decide their names in a folder. Its calls block.
struct TransferLists {
    private var lists: [String: (names: DownloadList, count: Int)] = [:]
    private var entries: [Int64: DownloadList.Entry] = [:]

    /// Registers a transfer that is new or was loaded from the journal. Call it in order of transfer number.
    ///
    /// - Parameter job: Called only for a download that still needs a name.
    mutating func add(_ record: Record, job: () -> Job?) {
        guard let id = record.list else { return }
        let names: DownloadList = lists[id]?.names ?? DownloadList()
        lists[id] = (names, (lists[id]?.count ?? 0) + 1)
        if record.kind == .download {
            names.reserve(URL(filePath: record.path))
        } else if let path = record.savedPath {
            names.reserve(URL(filePath: path))
        } else if record.state.isFinished {
            if let name = record.claimedName { names.reserve(URL(filePath: record.path).appending(component: name)) }
        } else if let job = job() {
            _ = entry(for: record, job: job)
        }
    }

    mutating func remove(_ record: Record) {
        guard let id = record.list else { return }
        entries[record.number] = nil
        lists[id]?.count -= 1
        if lists[id]?.count == 0 { lists[id] = nil }
    }

    /// Nil except for a download into a folder. A download that failed before the journal was opened is appended to its
    /// list.
    mutating func entry(for record: Record, job: Job) -> DownloadList.Entry? {
        guard record.kind == .downloadIntoFolder, let id = record.list else { return nil }
        if entries[record.number] == nil {
            entries[record.number] = lists[id]?.names.add(
                job.url, into: URL(filePath: record.path), existingFile: job.options.existingFile)
        }
        return entries[record.number]
    }
}
