import Ferry
import FoundationEssentials
import Glibc
import Synchronization

/// Where results go. Small writes are gathered, except on a terminal; a command that then waits should `flush()`.
///
/// A closed pipe throws a ``Failure`` that ends the command quietly, and a full disk one that says so.
package final class Output: Sendable {
    package static let standard = Output(descriptor: STDOUT_FILENO, name: "standard output")
    /// For results that the user sends there. Messages go through ``Console``.
    package static let error = Output(descriptor: STDERR_FILENO, name: "standard error")

    private static let capacity: Int = 64 << 10

    package let isTerminal: Bool
    package let isRegularFile: Bool
    private let descriptor: Int32
    private let name: String
    private let pending = Mutex<[UInt8]>([])
    private let deadline = Mutex(Uptime.never)

    package init(descriptor: Int32, name: String) {
        self.descriptor = descriptor
        self.name = name
        isTerminal = isatty(descriptor) == 1
        var status = stat()
        isRegularFile = fstat(descriptor, &status) == 0 && status.st_mode & S_IFMT == S_IFREG
    }

    /// Makes a write throw `totalTimedOut` if it is still waiting for the reader `limit` from now. Nil lifts the limit.
    package func limitWaiting(to limit: Duration?) { deadline.withLock { $0 = Uptime.now.after(limit) } }

    package func write(_ bytes: some ContiguousBytes) throws {
        try bytes.withUnsafeBytes { bytes in
            try pending.withLock { pending in
                if !isTerminal, bytes.count < Self.capacity - pending.count { return pending.append(contentsOf: bytes) }
                try drain(&pending)
                try send(bytes)
            }
        }
    }

    /// Writes text as it is. Pass what came from the network through `terminalSafe` first.
    package func write(_ text: String) throws {
        var text: String = text
        try text.withUTF8 { try write(UnsafeRawBufferPointer($0)) }
    }

    package func writeLine(_ text: String) throws { try write(text + "\n") }

    package func flush() throws { try pending.withLock { try drain(&$0) } }

    private func drain(_ pending: inout [UInt8]) throws {
        defer { pending.removeAll(keepingCapacity: true) }
        try pending.withUnsafeBytes(send)
    }

    private func send(_ bytes: UnsafeRawBufferPointer) throws {
        var rest: UnsafeRawBufferPointer = bytes
        let deadline: Uptime = isRegularFile ? .never : deadline.withLock { $0 }
        while !rest.isEmpty {
            if deadline != .never { try waitForReader(until: deadline) }
            // Other programs share the descriptor, so it must stay blocking. A pipe that is ready takes this much at once.
            let size: Int = deadline == .never ? rest.count : min(rest.count, Int(PIPE_BUF))
            let count: Int = retryingInterrupts { Glibc.write(descriptor, rest.baseAddress, size) }
            switch count < 0 ? errno : count == 0 ? ENOSPC : 0 {
            case 0: rest = rest.skipping(count)
            case EAGAIN: try waitForReader(until: deadline)
            case EPIPE: throw Failure(quietly: .closedPipe)
            case let code: throw FerryError(.cannotWriteFile, "Cannot write to \(name)", errno: code)
            }
        }
    }

    private func waitForReader(until deadline: Uptime) throws {
        var request = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
        repeat {
            let wait: Duration = max(.zero, min(deadline - .now, .seconds(60)))
            let result: Int32 = poll(&request, 1, Int32((wait / .milliseconds(1)).rounded(.up)))
            if result > 0 || (result < 0 && errno != EINTR) { return }
        } while .now < deadline
        // Standard error may lead to the same reader, and the message about this must not wait for it.
        if self !== Self.error { Self.error.limitWaiting(to: .seconds(1)) }
        throw FerryError(.totalTimedOut, "The time ran out while waiting for the reader of \(name)")
    }
}

/// Another program may have left a shared descriptor non-blocking.
package func waitUntilReady(_ descriptor: Int32, for event: Int32) {
    guard descriptor >= 0 else { return }
    var request: pollfd = pollfd(fd: descriptor, events: Int16(event), revents: 0)
    _ = retryingInterrupts { poll(&request, 1, -1) }
}
