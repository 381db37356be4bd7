import FerryCore
import FerryPlatform

/// The metadata that distinguishes versions of a file without reading it.
struct FileVersion: Hashable, Sendable, Codable {
    private struct Time: Hashable, Codable {
        let seconds: Int64
        let nanoseconds: Int64

        init(_ time: timespec) {
            seconds = Int64(time.tv_sec)
            nanoseconds = Int64(time.tv_nsec)
        }
    }

    let size: Int64
    private let inode: UInt64
    private let modified: Time
    /// This shows a write even if the modification time was set back afterwards.
    private let changed: Time

    init(_ status: stat) {
        size = Int64(status.st_size)
        inode = UInt64(status.st_ino)
        modified = Time(status.modificationTime)
        changed = Time(status.changeTime)
    }

    /// Whether they differ at most in the change time, which deleting a file also updates.
    func hasSameSizeAndModificationTime(as other: FileVersion) -> Bool {
        size == other.size && modified == other.modified
    }

    /// How long a write could still go unnoticed, since a file system's clock advances in steps.
    func timeUntilSettled(at now: Date) -> Duration? {
        let step: Double = changed.nanoseconds == 0 ? 2 : 0.02
        let age: Double = now.timeIntervalSince1970 - Double(changed.seconds) - Double(changed.nanoseconds) / 1e9
        return abs(age) < step ? .seconds(step - max(age, 0)) : nil
    }
}
