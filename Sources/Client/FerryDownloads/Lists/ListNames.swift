import FerryClient
import FerryCore

/// Gives the downloads of a list their file names, in the order of the list. Its calls block.
///
/// The server chooses the name, so an item gets one only after every earlier item has received its response or has
/// called `pass`. An item that replaces or skips an existing file claims the next number of that name. An item with
/// `keepBoth` must compare bytes first, so such items with the same name are moved into place one at a time.
struct ListNames {
    private struct Item {
        /// Ends in a slash.
        let folder: String
        let source: String
        let keepsBoth: Bool
        let nameInURL: String
        /// The name that it gets if every server names its file after the URL.
        let likelyName: String
        var suggestion: String?
        /// The name that no other item may use, and the suggestion that it was made from.
        var claim: (base: String, name: String)?
        /// Its key in `lines`.
        var line: String?
        var hasStarted: Bool = false
        /// Whether later items have stopped waiting for it.
        var hasPassed: Bool = false
        var isPlaced: Bool = false
        var isReady: Bool = false
        var observers = Observers()

        var base: String { suggestion ?? nameInURL }
    }

    /// A name in a folder, with its numbered copies.
    private struct Series {
        var countInURLs: Int = 0
        var nextCopy: Int = 0
        /// The copies that an earlier run saved for URLs of this list, by their source.
        var earlierFiles: [String: String] = [:]
        var index: CopyIndex?
    }

    /// The owner of a path that was reserved from outside.
    private static let outsider: Int = -1

    private var items: [Item] = []
    private var sources: Set<String> = []
    private var series: [String: Series] = [:]
    /// The item that each claimed path belongs to.
    private var owners: [String: Int] = [:]
    /// The paths that `keepBoth` items may have used. Items with identical bytes share a path.
    private var sharedPaths: Set<String> = []
    /// Queues of `keepBoth` items that share a name. Only the first in each may be moved into place.
    private var lines: [String: Queue<Int>] = [:]
    /// The items before this index have been given a name or a place in `lines`.
    private var settledCount: Int = 0
    /// The items before this have started or passed.
    private var startedCount: Int = 0

    mutating func reserve(_ path: String) { owners[path] = Self.outsider }

    /// Returns the item's index.
    mutating func add(source: String, nameInURL: String, folder: String, keepsBoth: Bool) -> Int {
        let copy: Int = series[folder + nameInURL]?.countInURLs ?? 0
        series[folder + nameInURL, default: Series()].countInURLs += 1
        sources.insert(source)
        items.append(
            Item(
                folder: folder, source: source, keepsBoth: keepsBoth, nameInURL: nameInURL,
                likelyName: FileName.numbered(nameInURL, copy)))
        return items.count - 1
    }

    mutating func start(_ index: Int) {
        items[index].hasStarted = true
        while startedCount < index {
            if !items[startedCount].hasStarted { pass(startedCount) }
            startedCount += 1
        }
    }

    mutating func suggest(_ name: String, for index: Int) {
        items[index].suggestion = name
        if index < settledCount, !items[index].keepsBoth, items[index].claim?.base != name { claimName(for: index) }
        settle()
    }

    mutating func pass(_ index: Int) {
        items[index].hasPassed = true
        settle()
        if items[index].keepsBoth { advanceLine(of: index) }
    }

    /// What to wait for before the item is put in place; nil if it need not wait.
    mutating func readiness(of index: Int) -> Promise<Void>? {
        items[index].isReady ? nil : items[index].observers.add()
    }

    func claimedName(of index: Int) -> String? { items[index].claim?.name }

    /// Nil if the name belongs to another item.
    func likelyName(of index: Int) -> String? {
        isOpen(items[index].likelyName, to: index) ? items[index].likelyName : nil
    }

    /// Whether an item that keeps both may use `name`. No other kind of item gets that name afterwards.
    mutating func share(_ name: String, with index: Int) -> Bool {
        guard isOpen(name, to: index) else { return false }
        sharedPaths.insert(items[index].folder + name)
        return true
    }

    func isOpen(_ name: String, to index: Int) -> Bool { owners[items[index].folder + name] ?? index == index }

    mutating func notePlaced(_ index: Int) { items[index].isPlaced = true }

    mutating func copyIndex(of name: String, for index: Int) -> CopyIndex {
        let copies: CopyIndex = series[items[index].folder + name]?.index ?? CopyIndex()
        series[items[index].folder + name, default: Series()].index = copies
        return copies
    }

    private mutating func settle() {
        while settledCount < items.count, items[settledCount].suggestion != nil || items[settledCount].hasPassed {
            let index: Int = settledCount
            settledCount += 1
            if items[index].keepsBoth {
                let line: String = items[index].folder + FileName.withoutNumbers(items[index].base)
                items[index].line = line
                lines[line, default: Queue()].append(index)
                advanceLine(of: index)
            } else {
                claimName(for: index)
                makeReady(index)
            }
        }
    }

    private mutating func advanceLine(of index: Int) {
        guard let line = items[index].line else { return }
        while let first = lines[line]?.first {
            makeReady(first)
            guard items[first].hasPassed else { return }
            // Its name stays free for a later attempt or run.
            if !items[first].isPlaced { claimName(for: first) }
            _ = lines[line]?.popFirst()
        }
        lines[line] = nil
    }

    private mutating func makeReady(_ index: Int) {
        items[index].isReady = true
        items[index].observers.take().notify()
    }

    private mutating func claimName(for index: Int) {
        let item: Item = items[index]
        var copies: Series = series.removeValue(forKey: item.folder + item.base) ?? Series()
        var name: String? = copies.earlierFiles.removeValue(forKey: item.source)
        while name.map({ isUsed(item.folder + $0) }) ?? true {
            let candidate: String = FileName.numbered(item.base, copies.nextCopy)
            let path: String = item.folder + candidate
            copies.nextCopy += 1
            if item.keepsBoth {
                if fileStatus(at: path) == nil { name = candidate }
            } else if let source = VersionStamp.source(of: path), source != item.source, sources.contains(source) {
                // Match by source. Order alone would give this file to the wrong URL if the list or its failures have
                // changed.
                if copies.earlierFiles[source] == nil { copies.earlierFiles[source] = candidate }
            } else {
                name = candidate
            }
        }
        series[item.folder + item.base] = copies
        guard let name else { return }
        owners[item.folder + name] = index
        items[index].claim = (item.base, name)
    }

    private func isUsed(_ path: String) -> Bool { owners[path] != nil || sharedPaths.contains(path) }
}

extension FileName {
    /// The name without any " (1)", so that it is the same for all names whose numbered copies could collide.
    fileprivate static func withoutNumbers(_ name: String) -> String {
        name.utf8.contains(UInt8(ascii: "(")) ? name.replacing(#/ \([0-9]+\)/#, with: "") : name
    }
}
