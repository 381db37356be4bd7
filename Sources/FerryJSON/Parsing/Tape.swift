import FerryBytes
import Glibc

/// One whole value: its text and its tokens in order, with each key before its value.
///
/// It owns a copy of the text, so that a `Decodable` type may keep its decoder.
final class Tape {
    let bytes: UnsafeRawBufferPointer
    let entries: UnsafeMutableBufferPointer<TapeEntry>
    let options: DecodingOptions
    private let origin: TextPosition
    private let rootPath: [PathStep]

    /// For each value, its container and its place there. Only paths need it, so it is made on demand.
    private lazy var parents: [(container: Int32, place: Int32)] = findParents()

    init(
        copying text: Slice<UnsafeRawBufferPointer>, taking entries: UnsafeMutableBufferPointer<TapeEntry>,
        origin: TextPosition, path: [PathStep], options: DecodingOptions
    ) {
        let copy: UnsafeMutableRawBufferPointer = .allocate(byteCount: text.count, alignment: 1)
        copy.copyMemory(from: UnsafeRawBufferPointer(rebasing: text))
        self.bytes = UnsafeRawBufferPointer(copy)
        self.entries = entries
        self.origin = origin
        self.rootPath = path
        self.options = options
    }

    deinit {
        bytes.deallocate()
        free(entries.baseAddress)
    }

    /// The indices of a container's elements, or of its members' values.
    func children(of container: Int) -> Children {
        let step: Int = entries[container].kind == .object ? 1 : 0
        return Children(
            entries: entries, index: container &+ 1 &+ step, end: container &+ entries[container].length, step: step)
    }

    struct Children: Sequence, IteratorProtocol {
        fileprivate let entries: UnsafeMutableBufferPointer<TapeEntry>
        fileprivate(set) var index: Int
        fileprivate let end: Int
        fileprivate let step: Int

        var isAtEnd: Bool { index >= end }

        mutating func next() -> Int? {
            guard index < end else { return nil }
            defer { index &+= entries[index].span &+ step }
            return index
        }
    }

    /// The text of a scalar, with its quotes if it is a string.
    func text(at index: Int) -> UnsafeRawBufferPointer {
        UnsafeRawBufferPointer(
            start: bytes.baseAddress?.advanced(by: entries[index].start), count: entries[index].length)
    }

    /// The key of the member whose value is at `index`. The lexer has refused any that cannot be read.
    func key(of index: Int) -> String { Escapes.text(of: entries[index &- 1].token, in: bytes) ?? "" }

    func position(of index: Int) -> TextPosition { origin.advanced(over: bytes[..<entries[index].start]) }

    /// The values from below the root down to the one at `index`, each with the step that leads to it.
    func ancestry(of index: Int) -> [(index: Int, step: PathStep)] {
        var ancestry: [(index: Int, step: PathStep)] = []
        var child: Int = index
        while child > 0 {
            let container: Int = Int(parents[child].container)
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
