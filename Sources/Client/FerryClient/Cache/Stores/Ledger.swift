import FerryCore
import FerryPlatform

/// The file in which the processes that share a disk cache keep its size.
///
/// It is locked only from reading the number to writing it. The kernel frees the lock of a process that dies.
struct Ledger {
    private let file: OpenFile
    /// Nil if the file is new or damaged.
    let size: Int64?

    /// Holds the lock until it is dropped.
    init(locking path: String, within timeout: Duration) throws {
        guard let file = OpenFile(inCache: path, flags: O_CREAT) else {
            throw FerryError.file(.cannotWriteFile, "open", path)
        }
        try file.lock(within: timeout)
        self.file = file
        var fields = RecordReader(try file.read(upTo: 16, at: 0))
        let stated: Int64? = try? fields.number()
        size = stated.flatMap { (0...Int64.max / 2).contains($0) && (try? fields.number()) == ~$0 ? $0 : nil }
    }

    /// Writes the new size, and unlocks.
    func close(recording newSize: Int64) throws {
        // Closing the file is not enough while a forked child has its copy.
        defer { flock(file.descriptor, LOCK_UN) }
        guard newSize != size else { return }
        var fields = RecordWriter()
        fields.add(newSize)
        fields.add(~newSize)
        try file.write(fields.data, at: 0)
    }
}
