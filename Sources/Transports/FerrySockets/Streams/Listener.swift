internal import CFerryLinux
import FerryCore
import Glibc

/// A listening TCP or Unix socket. It lives until `close()`.
@LoopActor
package final class Listener: DescriptorWatcher {
    /// Where it listens, with the port that the system chose in place of 0.
    package nonisolated let address: SocketAddress

    private var descriptor: WatchedDescriptor
    private var signal = LoopSignal()

    package init(at address: SocketAddress, backlog: Int32 = 4096) throws(FerryError) {
        let socket: Int32 = try address.makeSocket(failing: .cannotListen)
        var enabled: Int32 = 1
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &enabled, socklen_t(MemoryLayout<Int32>.size))
        let status: Int32 = address.withSystemAddress {
            bind(socket, $0, $1) == 0 && listen(socket, backlog) == 0 ? 0 : errno
        }
        guard status == 0 else {
            Glibc.close(socket)
            throw FerryError(.cannotListen, "Cannot listen on \(address)", errno: status)
        }
        self.address = SocketAddress { getsockname(socket, $0, &$1) } ?? address
        descriptor = WatchedDescriptor(owning: socket)
        try descriptor.watch(with: self)
    }

    /// The next connection, or nil once closed. While the process is out of descriptors it waits.
    package func accept() async throws -> SocketStream? {
        while descriptor.rawValue >= 0 {
            try Task.checkCancellation()
            var accepted: Int32 = -1
            var status: Int32 = 0
            let peer: SocketAddress? = SocketAddress { [listening = descriptor.rawValue] in
                accepted = ferry_accept4(listening, $0, &$1, Int32(SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue))
                status = errno
            }
            if accepted >= 0, let stream = try? SocketStream(owning: accepted, remoteAddress: peer ?? address) {
                return stream
            }
            // No new edge comes for a connection that could not be taken, so try again by the clock.
            try await signal.next().value(until: status == EAGAIN ? .never : Uptime.now.after(.milliseconds(20)))
        }
        return nil
    }

    package func descriptorIsReady(_ readiness: Readiness) { signal.notify() }

    package func close() {
        descriptor.close()
        signal.notify()
    }
}

extension FerryError.Code {
    /// A socket could not be bound, such as when its port is taken.
    public static let cannotListen = Self(rawValue: "cannotListen")
}
