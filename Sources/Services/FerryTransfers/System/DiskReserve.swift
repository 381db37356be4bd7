import Ferry
import Glibc

/// Room on a disk that a file holds, to be given up when all other room is gone. Its calls block.
struct DiskReserve {
    private static let size: off_t = 512 << 10
    /// Little at a time, as a running download may take the room first.
    private static let portion: off_t = 16 << 10

    private let file: OpenFile
    private var isFull: Bool = false

    init(at path: String) throws(FerryError) {
        file = try OpenFile(privateAt: path)
        refill()
    }

    /// Takes the room, if the disk has it.
    mutating func refill() { if !isFull { isFull = posix_fallocate(file.descriptor, 0, Self.size) == 0 } }

    /// Gives up some of the room. Returns false if there is none left.
    mutating func spend() -> Bool {
        isFull = false
        let held: off_t = lseek(file.descriptor, 0, SEEK_END)
        return held > 0 && ftruncate(file.descriptor, max(0, held - Self.portion)) == 0
    }
}
