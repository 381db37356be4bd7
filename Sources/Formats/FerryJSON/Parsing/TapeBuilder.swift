import FerryPlatform

/// A token on a tape, in one word.
struct TapeEntry {
    /// The longest text that a tape can describe, with room to spare for the chunk in which that is noticed.
    static let capacity: Int = 1000 << 20

    private var bits: UInt64

    @inline(__always)
    init(_ kind: Token.Kind, start: Int, length: Int) {
        bits = UInt64(truncatingIfNeeded: length &<< 34 | start &<< 4) | UInt64(unsafeBitCast(kind, to: UInt8.self))
    }

    /// The four bits are the case's own tag: `init(rawValue:)` would be a call for every token.
    var kind: Token.Kind { unsafeBitCast(UInt8(truncatingIfNeeded: bits & 0x0F), to: Token.Kind.self) }

    var start: Int { Int(truncatingIfNeeded: bits >> 4) & 0x3FFF_FFFF }

    /// For a scalar, its bytes. For a container, its entries, its own among them.
    var length: Int { Int(truncatingIfNeeded: bits >> 34) }

    /// The number of entries from this one to its next sibling.
    var span: Int { kind.isContainer ? length : 1 }

    var token: Token { Token(kind: kind, start: start, end: start &+ length) }
}

/// Records the tokens of one value. It uses `realloc`, which grows a large block without copying it.
struct TapeBuilder: ~Copyable {
    private var entries: UnsafeMutablePointer<TapeEntry>?
    private var count: Int = 0
    private var capacity: Int = 0
    private var expectedCount: Int = 16
    /// One more than the index of the innermost open container, whose length holds the same for its parent.
    private var open: Int = 0

    deinit { free(entries) }

    /// Adds a token of the value that starts at `origin`, and returns whether it was the last.
    @inline(__always)
    mutating func add(_ token: Token, origin: Int) throws(Fault) -> Bool {
        if count == capacity, !grow() { throw Fault(problem: .outOfMemory, offset: token.start) }
        let entries: UnsafeMutablePointer<TapeEntry> = entries.unsafelyUnwrapped
        if token.kind == .close {
            let (index, entry): (Int, TapeEntry) = (open &- 1, entries[open &- 1])
            entries[index] = TapeEntry(entry.kind, start: entry.start, length: count &- index)
            open = entry.length
        } else {
            let length: Int = token.kind.isContainer ? open : token.end &- token.start
            entries[count] = TapeEntry(token.kind, start: token.start &- origin, length: length)
            count &+= 1
            if token.kind.isContainer { open = count }
        }
        return open == 0
    }

    /// Hands over the entries, which the caller must `free`.
    mutating func finish() -> UnsafeMutableBufferPointer<TapeEntry> {
        defer {
            entries = nil
            expectedCount = min(count + 8, 1 << 10)
            count = 0
            capacity = 0
        }
        return UnsafeMutableBufferPointer(start: entries, count: count)
    }

    /// The child last begun in each open container, outermost first. An array that has none gives the index -1.
    func openPath(in bytes: UnsafeRawBufferPointer) -> [PathStep] {
        guard let entries else { return [] }
        var path: [PathStep] = []
        var (link, end): (Int, Int) = (open, count)
        while link > 0 {
            var (children, key, index): (Int, String?, Int) = (0, nil, link)
            let isObject: Bool = entries[link - 1].kind == .object
            while index < end {
                if isObject, children.isMultiple(of: 2) { key = Escapes.text(of: entries[index].token, in: bytes) }
                children += 1
                index += index == end - 1 ? 1 : entries[index].span
            }
            path.append(isObject ? .key(key ?? "") : .index(children - 1))
            (link, end) = (entries[link - 1].length, link)
        }
        return path.reversed()
    }

    /// Returns false if there is no memory.
    @inline(never)
    private mutating func grow() -> Bool {
        let wanted: Int = max(expectedCount, capacity * 2)
        guard let block = realloc(entries, wanted * MemoryLayout<TapeEntry>.stride) else { return false }
        entries = block.bindMemory(to: TapeEntry.self, capacity: wanted)
        capacity = wanted
        return true
    }
}
