import FerryCore
import FoundationEssentials
import Glibc
import Synchronization

/// Remembers the numbered copies of a name, so that a list whose URLs all suggest it costs no more for its last file
/// than for its first. It only says where to look, so a stale one does no harm. Its calls block.
final class CopyIndex: Sendable {
    /// The same for equal files, and seldom for others.
    private struct Mark: Hashable {
        let size: Int64
        let crc: UInt32

        init?(_ file: OpenFile) {
            guard let status = file.status, let start = try? file.read(upTo: 64 << 10, at: 0) else { return nil }
            (size, crc) = (Int64(status.st_size), start.withUnsafeBytes { checksum(of: $0) })
        }
    }

    private struct Known {
        var next: Int = CopyIndex.start
        var copies: [Mark: [Int]] = [:]
    }

    /// The copies below this are simply tried in turn.
    static let start: Int = 16
    private static let end: Int = 100_001
    private static let recent: Mutex<[String: CopyIndex]> = Mutex([:])

    private let known: Mutex<Known> = Mutex(Known())

    /// The copies of `name` that `file` may equal, and then those that may be free.
    static func numbers(for file: OpenFile, named name: String, in folder: String) -> some Sequence<Int> {
        let index: CopyIndex = recent.withLock { recent in
            if let index = recent[folder + name] { return index }
            if recent.count >= 64 { recent = [:] }
            let index: CopyIndex = CopyIndex()
            recent[folder + name] = index
            return index
        }
        let (alike, next): ([Int], Int) = index.look(for: Mark(file)) { folder + FileName.numbered(name, $0) }
        return (alike.map { $0..<$0 + 1 } + [next..<end]).joined()
    }

    private func look(for mark: Mark?, path: (Int) -> String) -> (alike: [Int], next: Int) {
        known.withLock { known in
            if fileStatus(at: path(known.next - 1)) == nil { known = Known() }
            while known.next < Self.end, let status = fileStatus(at: path(known.next)) {
                if status.isRegular, let mark = (try? OpenFile(reading: path(known.next))).flatMap(Mark.init) {
                    known.copies[mark, default: []].append(known.next)
                }
                known.next += 1
            }
            return (mark.flatMap { known.copies[$0] } ?? [], known.next)
        }
    }
}
