internal import CFerryLinux
import FerryCore
import FoundationEssentials
import Glibc
import Synchronization

/// Carries bytes from a socket to a file by `splice`. The loop fills it, and then lends it to a reader who empties it.
package final class KernelPipe: PipedBytes {
    /// The most that Linux grants by default.
    package static let capacity: Int = 1 << 20
    /// `F_SETPIPE_SZ` and `SPLICE_F_NONBLOCK`.
    private static let (setSize, nonBlocking): (Int32, UInt32) = (1031, 2)
    /// All of a user's programs share 64 MiB of pipes, past which they get tiny ones.
    package static let limit: Int = 16
    private static let openCount = Atomic<Int>(0)

    private let outlet: OpenFile
    private let inlet: OpenFile
    private let held = Atomic<Int>(0)

    /// Nil if the process has its share of pipes, or the system grants none that is large enough to pay.
    @LoopActor package init?() {
        guard Self.openCount.load(ordering: .relaxed) < Self.limit else { return nil }
        var ends: [Int32] = [-1, -1]
        guard ferry_pipe2(&ends, O_CLOEXEC | O_NONBLOCK) == 0 else { return nil }
        outlet = OpenFile(descriptor: ends[0], path: "a pipe")
        inlet = OpenFile(descriptor: ends[1], path: "a pipe")
        // The object is whole from here on, so `deinit` runs even if it is refused.
        Self.openCount.add(1, ordering: .relaxed)
        guard fcntl(inlet.descriptor, Self.setSize, Int32(Self.capacity)) >= 0 else { return nil }
    }

    deinit { Self.openCount.subtract(1, ordering: .relaxed) }

    package var count: Int { held.load(ordering: .acquiring) }

    /// Returns what `splice` does, with `errno` set.
    func fill(from socket: Int32, upTo limit: Int) -> Int {
        let added: Int = retryingInterrupts {
            ferry_splice(socket, nil, inlet.descriptor, nil, UInt(min(limit, Self.capacity)), Self.nonBlocking)
        }
        if added > 0 { held.add(added, ordering: .releasing) }
        return added
    }

    package func move(to file: OpenFile, at offset: Int64) -> Int {
        var position: Int64 = offset
        while case let left = count, left > 0 {
            let moved: Int = retryingInterrupts {
                ferry_splice(outlet.descriptor, nil, file.descriptor, &position, UInt(left), 0)
            }
            guard moved > 0 else { break }
            held.subtract(moved, ordering: .releasing)
        }
        return Int(position - offset)
    }

    package func take() throws(FerryError) -> Data {
        var data = Data()
        while case let left = count, left > 0 {
            let part: Data = try outlet.read(upTo: left)
            held.subtract(part.count, ordering: .releasing)
            if data.isEmpty { data = part } else { data.append(part) }
        }
        return data
    }
}
