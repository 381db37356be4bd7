import FerryCore
import FerryServer
import FerrySockets
import Glibc
import Synchronization

/// The operator's log. A dedicated thread writes it, so a slow reader never delays the server. Lines are dropped
/// instead, and the log reports that.
final class ServerLog: Sendable {
    private struct State {
        var pending: [UInt8] = []
        var droppedCount: Int = 0
        var isWriting: Bool = false
        /// The latest time and address, cached as text because a busy server logs the same ones many times.
        var stamp: (time: WallTime, text: String) = (WallTime(milliseconds: 0), "")
        var client: (address: FerryIPAddress?, text: String) = (nil, "-")

        mutating func append(_ text: String, then separator: Unicode.Scalar) {
            text.withBytes { pending.append(contentsOf: $0.assumingMemoryBound(to: UInt8.self)) }
            pending.append(UInt8(ascii: separator))
        }
    }

    private static let capacity: Int = 4 << 20
    /// Lines that come within this time share a write.
    private static let gatheringMicroseconds: UInt32 = 20_000

    private let write: @Sendable ([UInt8]) -> Void
    private let state = Mutex<State>(State())
    private let pool = BlockingPool(maximumThreads: 1)

    /// - Parameter write: Receives complete lines, and may block.
    init(write: @escaping @Sendable ([UInt8]) -> Void) { self.write = write }

    func note(_ text: String) { add { $0.append(text.printable, then: "\n") } }

    /// Leaves out the query and a device's token, either of which may be a secret.
    func record(_ request: ServerRequest, from client: Client, by caller: Caller?, status: FerryStatus, since: Uptime) {
        let tenthsOfMillisecond: Int = Int(Uptime.now.nanoseconds - since.nanoseconds) / 100_000
        add { state in
            if state.client.address != client.address {
                state.client = (client.address, client.address?.description ?? "-")
            }
            state.append(state.client.text, then: " ")
            state.append(caller.map { String($0.chatter.id) } ?? "-", then: " ")
            state.append(request.method.rawValue.utf8.count > 20 ? "-" : request.method.rawValue, then: " ")
            request.withPathAndQuery { path, _ in
                if path.starts(with: "/devices/".utf8) { return state.append("/devices/...", then: " ") }
                for byte in path.head(min(path.count, 200)) {
                    state.pending.append(byte > 0x20 && byte < 0x7F ? byte : UInt8(ascii: "?"))
                }
                state.pending.append(UInt8(ascii: " "))
            }
            state.append(String(status.code), then: " ")
            state.append(String(tenthsOfMillisecond / 10), then: ".")
            state.append(String(tenthsOfMillisecond % 10) + "ms", then: "\n")
        }
    }

    /// Waits for the lines so far to be written, for a second at most.
    func flush() async {
        let written = Promise<Void>()
        try? pool.submit { written.settle(.success(())) }
        try? await written.value(until: Uptime.now.after(.seconds(1)))
    }

    private func add(_ compose: (inout State) -> Void) {
        let now: WallTime = .now
        let needsWriter: Bool = state.withLock { state in
            if state.pending.count < Self.capacity {
                if state.stamp.time != now { state.stamp = (now, now.description) }
                state.append(state.stamp.text, then: " ")
                compose(&state)
            } else {
                state.droppedCount += 1
            }
            defer { state.isWriting = true }
            return !state.isWriting
        }
        if needsWriter, (try? pool.submit { self.drain() }) == nil { state.withLock { $0.isWriting = false } }
    }

    private func drain() {
        while true {
            usleep(Self.gatheringMicroseconds)
            let (lines, droppedCount): ([UInt8], Int) = state.withLock { state in
                defer {
                    state.pending = []
                    state.droppedCount = 0
                }
                state.isWriting = !state.pending.isEmpty
                return (state.pending, state.droppedCount)
            }
            guard !lines.isEmpty else { return }
            write(lines)
            if droppedCount > 0 { note("\(droppedCount) lines were dropped, because the log was read too slowly") }
        }
    }
}
