import FerryCore
import Glibc

extension SocketStream {

    /// A connect is cheap enough that only a burst of them could hold up the loop.
    private static let unpacedConnects: Int = 32
    private static var connectCount: Int = 0

    /// Connects to whichever of `addresses` answers first. It has no time limit: cancel the task.
    package static func connect(toFirstOf addresses: [SocketAddress], from local: FerryIPAddress? = nil) async throws
        -> SocketStream
    {
        connectCount += 1
        defer { connectCount -= 1 }
        if connectCount > unpacedConnects { await EventLoop.shared.waitForCostlyStep(startsConnection: true) }
        return try await HappyEyeballs.race(addresses) { try connecting(to: $0, from: local) }
    }

    /// Connects to a Unix socket. It has no time limit: cancel the task.
    package static func connect(toUnixSocket path: String) async throws -> SocketStream {
        while true {
            do {
                return try await connect(toFirstOf: [.unix(path: path)])
            } catch let error as FerryError where error.errno == EAGAIN {
                // Unlike TCP, a Unix socket with a full backlog fails the connect and never signals free space, so
                // poll.
                try await Promise<Void>().value(until: Uptime.now.after(.milliseconds(10)))
            }
        }
    }
}
