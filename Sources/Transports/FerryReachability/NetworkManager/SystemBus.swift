import FerryCore
import FerrySockets
import FoundationEssentials
import Glibc

/// A connection to the system's D-Bus.
///
/// This uses neither libdbus nor sd-bus. Every program that uses Ferry includes this module, so linking one would add a
/// build dependency to them all. Opening one at first use would need a dozen declarations copied by hand and glue for
/// the event loop, which is about as much code. It would also report a metered link as unmetered wherever the library
/// is missing, as in a container that is given the host's bus.
@LoopActor
final class SystemBus {
    private(set) var isClosed: Bool = false

    private let socket: AsyncSocket
    private var serial: UInt32 = 0
    private var calls: [UInt32: Promise<BusMessage>] = [:]

    private init(socket: AsyncSocket) { self.socket = socket }

    /// Connects, and calls `onSignal` for each signal that one of `rules` matches, and when the connection ends.
    static func open(matching rules: [String], onSignal: @escaping @LoopActor @Sendable () -> Void) async throws
        -> SystemBus
    {
        let socket = AsyncSocket(try await SocketStream.connect(toFirstOf: addresses))
        // With no user named, the bus takes the one that the kernel vouches for. It answers DATA, then OK.
        try await socket.write(Data("\0AUTH EXTERNAL\r\nDATA\r\nBEGIN\r\n".utf8))
        var greeting = Data()
        while greeting.count < 512, greeting.count(where: { $0 == 0x0A }) < 2 {
            greeting.append(try await socket.read(exactly: 1))
        }
        guard greeting.starts(with: "DATA\r\nOK ".utf8) else { throw lost }

        let bus = SystemBus(socket: socket)
        Task { await bus.listen(onSignal: onSignal) }
        let name: String = "org.freedesktop.DBus"
        _ = try await bus.call(name, path: "/org/freedesktop/DBus", interface: name, member: "Hello")
        for rule in rules {
            _ = try await bus.call(name, path: "/org/freedesktop/DBus", interface: name, member: "AddMatch", [rule])
        }
        return bus
    }

    /// Returns the reply, which may be an error. Throws if the connection ends.
    func call(
        _ destination: String, path: String, interface: String, member: String, _ arguments: [String] = []
    ) async throws -> BusMessage {
        serial = serial % .max + 1
        let (number, reply): (UInt32, Promise<BusMessage>) = (serial, Promise())
        calls[number] = reply
        defer { calls[number] = nil }
        let message: [UInt8] = BusMessage.call(
            serial: number, to: destination, path: path, interface: interface, member: member, arguments: arguments)
        try await socket.write(Data(message))
        return try await reply.value()
    }

    private static var lost: FerryError { FerryError(.connectionLost, "The system bus closed the connection") }

    private static var addresses: [SocketAddress] {
        let text: String =
            getenv("DBUS_SYSTEM_BUS_ADDRESS").map { String(cString: $0) } ?? "unix:path=/var/run/dbus/system_bus_socket"
        return text.split { ";:,".contains($0) }.compactMap { pair in
            let value = String(pair.drop { $0 != "=" }.dropFirst())
            return pair.hasPrefix("path=")
                ? .unix(path: value) : pair.hasPrefix("abstract=") ? .unix(path: "\0" + value) : nil
        }
    }

    private func listen(onSignal: @LoopActor () -> Void) async {
        while let start = try? await socket.read(exactly: BusMessage.fixedSize), let size = BusMessage(start).size,
            let rest = try? await socket.read(exactly: size - start.count)
        {
            let message = BusMessage(start + rest)
            if let number = message.replySerial {
                calls[number]?.settle(.success(message))
            } else if message.kind == .signal {
                onSignal()
            }
        }
        isClosed = true
        socket.close()
        for reply in calls.values { reply.interrupt(with: Self.lost) }
        onSignal()
    }
}
