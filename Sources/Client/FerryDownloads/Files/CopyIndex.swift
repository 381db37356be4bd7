import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// Indexes the numbered copies of a name, so that when all of a list's URLs suggest that name, the last file costs no
/// more to name than the first. It is only a hint about where to look, so a stale index is harmless. Its calls block.
final class CopyIndex: Sendable {
    struct Numbers {
        let alike: [Int]
        let free: Range<Int>
    }

    /// A cheap fingerprint: equal for equal files, and rarely for others.
    private struct Mark: Hashable {
        let size: Int64
        let crc: UInt32

        init?(_ file: OpenFile) {
            guard let status = file.status, let start = try? file.read(upTo: 64 << 10, at: 0) else { return nil }
            size = Int64(status.st_size)
            crc = start.withUnsafeBytes { checksum(of: $0) }
        }
    }

    private struct Known {
        var next: Int = CopyIndex.start
        var lastFound: Int?
        var copies: [Mark: [Int]] = [:]
    }

    /// Copy numbers below this are tried one by one, without the index.
    static let start: Int = 16
    private static let end: Int = 100_001
    private static let recent = Mutex<[String: CopyIndex]>([:])

    private let known = Mutex<Known>(Known())

    /// The index that downloads outside a list share.
    static func shared(for name: String, in folder: String) -> CopyIndex {
        recent.withLock { recent in
            if let index = recent[folder + name] { return index }
            if recent.count >= 64 { recent = [:] }
            let index = CopyIndex()
            recent[folder + name] = index
            return index
        }
    }

    /// The copies of `name` that `file` may equal, and then those that may be free.
    ///
    /// - Parameter isReserved: Whether a name must be skipped even if no file has it yet.
    func numbers(for file: OpenFile, named name: String, in folder: String, isReserved: (String) -> Bool) -> Numbers {
        let mark: Mark? = Mark(file)
        let path: (Int) -> String = { folder + FileName.numbered(name, $0) }
        return known.withLock { known in
            if let last = known.lastFound, fileStatus(at: path(last)) == nil { known = Known() }
            while known.next < Self.end {
                if let status = fileStatus(at: path(known.next)) {
                    known.lastFound = known.next
                    if status.isRegular, let mark = (try? OpenFile(reading: path(known.next))).flatMap(Mark.init) {
                        known.copies[mark, default: []].append(known.next)
                    }
                } else if !isReserved(FileName.numbered(name, known.next)) {
                    break
                }
                known.next += 1
            }
            return Numbers(alike: mark.flatMap { known.copies[$0] } ?? [], free: known.next..<Self.end)
        }
    }
}
