import FerryBytes
import FerryPlatform

/// One whole value: its text and its tokens in order, with each key before its value.
///
/// It borrows the text at first, and must be given ``keepText()`` if it is to outlive that.
final class Tape {
    // Unchecked, because every token is read through it. A tape is never shared between threads.
    @exclusivity(unchecked) private(set) var bytes: UnsafeRawBufferPointer
    private var ownsText: Bool = false
    let entries: UnsafeMutableBufferPointer<TapeEntry>
    let options: DecodingOptions
    private let origin: TextPosition
    private let rootPath: [PathStep]

    /// For each value, its container and its place there. Only paths need it, so it is made on demand.
    private lazy var parents: [(container: Int32, place: Int32)] = findParents()

    /// Cached lengths of large arrays, because a loop may ask for the count on every iteration.
    private var counts: [Int: Int] = [:]

    init(
        borrowing text: Slice<UnsafeRawBufferPointer>, taking entries: UnsafeMutableBufferPointer<TapeEntry>,
        origin: TextPosition, path: [PathStep], options: DecodingOptions
    ) {
        self.bytes = UnsafeRawBufferPointer(rebasing: text)
        self.entries = entries
        self.origin = origin
        self.rootPath = path
        self.options = options
    }

    deinit {
        if ownsText { bytes.deallocate() }
        free(entries.baseAddress)
    }

    /// Copies the text.
    func keepText() {
        guard !ownsText else { return }
        let copy: UnsafeMutableRawBufferPointer = .allocate(byteCount: bytes.count, alignment: 1)
        copy.copyMemory(from: bytes)
        bytes = UnsafeRawBufferPointer(copy)
        ownsText = true
    }

    /// The indices of a container's elements, or of its members' values.
    @inline(__always)
    func children(of container: Int) -> Children {
        let step: Int = entries[container].kind == .object ? 1 : 0
        return Children(
            entries: entries, index: container &+ 1 &+ step, end: container &+ entries[container].length, step: step)
    }

    func count(of container: Int) -> Int {
        if let count = counts[container] { return count }
        let count: Int = children(of: container).count { _ in true }
        if count > 32 { counts[container] = count }
        return count
    }

    struct Children: Sequence, IteratorProtocol {
        fileprivate let entries: UnsafeMutableBufferPointer<TapeEntry>
        fileprivate var index: Int
        fileprivate let end: Int
        fileprivate let step: Int

        @inline(__always)
        mutating func next() -> Int? {
            guard index < end else { return nil }
            defer { index &+= entries[index].span &+ step }
            return index
        }
    }

    /// The text of a scalar, with its quotes if it is a string.
    @inline(__always)
    func text(at index: Int) -> UnsafeRawBufferPointer {
        UnsafeRawBufferPointer(
            start: bytes.baseAddress?.advanced(by: entries[index].start), count: entries[index].length)
    }

    /// The key of the member whose value is at `index`. The lexer has refused any that cannot be read.
    func key(of index: Int) -> String { Escapes.text(of: entries[index &- 1].token, in: bytes) }

    /// The bytes between that key's quotes.
    @inline(__always)
    func plainKey(of index: Int) -> UnsafeRawBufferPointer {
        let key: TapeEntry = entries[index &- 1]
        return UnsafeRawBufferPointer(start: bytes.baseAddress?.advanced(by: key.start &+ 1), count: key.length &- 2)
    }

    func position(of index: Int) -> TextPosition { origin.advanced(over: bytes[..<entries[index].start]) }

    /// The values from below the root down to the one at `index`, each with the step that leads to it.
    func ancestry(of index: Int) -> [(index: Int, step: PathStep)] {
        var ancestry: [(index: Int, step: PathStep)] = []
        var child: Int = index
        while child > 0 {
            let container = Int(parents[child].container)
            let isMember: Bool = entries[container].kind == .object
            ancestry.append((child, isMember ? .key(key(of: child)) : .index(Int(parents[child].place))))
            child = container
        }
        return ancestry.reversed()
    }

    /// The path from the document's root, which in a stream lies outside the tape.
    func path(to index: Int) -> [PathStep] { rootPath + ancestry(of: index).map(\.step) }

    private func findParents() -> [(container: Int32, place: Int32)] {
        var parents: [(container: Int32, place: Int32)] = Array(repeating: (0, 0), count: entries.count)
        for container in entries.indices where entries[container].kind.isContainer {
            for (place, child) in children(of: container).enumerated() {
                parents[child] = (Int32(container), Int32(place))
            }
        }
        return parents
    }
}
