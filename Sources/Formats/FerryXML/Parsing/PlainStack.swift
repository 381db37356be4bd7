/// An array of plain values for the parser's innermost loops, where `Array`'s uniqueness checks and calls would cost
/// as much as the parsing.
struct PlainStack<Element: BitwiseCopyable>: ~Copyable {
    private static var initialCapacity: Int { 64 }

    private var base: UnsafeMutablePointer<Element> = .allocate(capacity: initialCapacity)
    private var capacity: Int = initialCapacity
    private(set) var count: Int = 0

    deinit { base.deallocate() }

    /// Valid until the next change.
    var elements: UnsafeBufferPointer<Element> { UnsafeBufferPointer(start: base, count: count) }

    @inline(__always)
    mutating func append(_ element: Element) {
        if count == capacity { resize(to: 2 * capacity) }
        base[count] = element
        count &+= 1
    }

    @inline(__always)
    mutating func append(contentsOf more: UnsafeBufferPointer<Element>) {
        guard let start = more.baseAddress else { return }
        if more.count > capacity &- count { resize(to: max(count + more.count, capacity + capacity / 2)) }
        Self.copy(more.count &* MemoryLayout<Element>.stride, from: start, to: base + count)
        count &+= more.count
    }

    @inline(__always)
    mutating func popLast() -> Element? {
        guard count > 0 else { return nil }
        count &-= 1
        return base[count]
    }

    /// Also releases the extra capacity that one huge token needed.
    mutating func removeFirst(_ removed: Int) {
        guard removed > 0 else { return }
        count -= removed
        base.update(from: base + removed, count: count)
        if capacity > 64 << 10, count < capacity / 4 { resize(to: max(count, Self.initialCapacity)) }
    }

    /// Most text is a few bytes, which two overlapping moves copy faster than a call does.
    @inline(__always)
    private static func copy(_ size: Int, from source: UnsafeRawPointer, to target: UnsafeMutableRawPointer) {
        func move<Word: BitwiseCopyable>(_ word: Word.Type) {
            let last: Int = size &- MemoryLayout<Word>.size
            target.storeBytes(of: source.loadUnaligned(as: word), as: word)
            target.storeBytes(of: source.loadUnaligned(fromByteOffset: last, as: word), toByteOffset: last, as: word)
        }
        switch size {
        case 4..<8: move(UInt32.self)
        case 8...16: move(UInt64.self)
        default: target.copyMemory(from: source, byteCount: size)
        }
    }

    @inline(never)
    private mutating func resize(to newCapacity: Int) {
        let fresh: UnsafeMutablePointer<Element> = .allocate(capacity: newCapacity)
        fresh.initialize(from: base, count: count)
        base.deallocate()
        base = fresh
        capacity = newCapacity
    }
}
