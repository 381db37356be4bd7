import Ferry
import FoundationEssentials
import Glibc

extension FerryBody {
    package static var standardInput: FerryBody {
        // Not /dev/stdin, which cannot be opened on a socket, and starts a redirected file afresh.
        let file = OpenFile(descriptor: fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), path: "standard input")
        let chunks: AsyncThrowingStream<Data, any Error> = AsyncThrowingStream {
            let chunk: Data = try await BlockingPool.disk.runAbandonably {
                waitUntilReady(file.descriptor, for: POLLIN)
                return try file.read(upTo: 64 << 10)
            }
            return chunk.isEmpty ? nil : chunk
        }
        return .stream(chunks)
    }
}
