import Ferry
import Glibc

/// Disk space reserved in a file, to be released when the disk is full. Its calls block.
struct DiskReserve {
    private static let size: off_t = 512 << 10
    /// Space is released in small portions, because a running download may use it up first.
    private static let portion: off_t = 16 << 10

    private let file: OpenFile
    private var isFull: Bool = false

    init(at path: String) throws(FerryError) {
        file = try OpenFile(privateAt: path)
        refill()
    }

    /// Reserves the space, if it is available.
    mutating func refill() { if !isFull { isFull = posix_fallocate(file.descriptor, 0, Self.size) == 0 } }

    /// Releases part of the reserve. Returns false if none is left.
    mutating func spend() -> Bool {
        isFull = false
        let held: off_t = lseek(file.descriptor, 0, SEEK_END)
        return held > 0 && ftruncate(file.descriptor, max(0, held - Self.portion)) == 0
    }
}
