import FerryReachability
import FerryTestSupport
import Foundation
import Testing

@Suite struct NetworkManagerTests {
    private static let busConfiguration = """
        <busconfig><listen>unix:path=/run/dbus/system_bus_socket</listen><auth>EXTERNAL</auth>
        <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
        </busconfig>
        """

    /// Plays NetworkManager with a guess of yes for eth0, and changes that to no at SIGUSR1.
    private static let standIn = """
        import signal
        from jeepney import *
        from jeepney.bus_messages import message_bus
        from jeepney.io.blocking import open_dbus_connection
        name, device, metered = "org.freedesktop.NetworkManager", "/org/freedesktop/NetworkManager/Devices/2", 3
        bus = open_dbus_connection("SYSTEM")
        def change(*_):
            global metered
            metered = 2
            source = DBusAddress(device, interface="org.freedesktop.DBus.Properties")
            bus.send(new_signal(source, "PropertiesChanged", "sa{sv}as", (name + ".Device", {"Metered": ("u", 2)}, [])))
        signal.signal(signal.SIGUSR1, change)
        bus.send(message_bus.RequestName(name))
        while True:
            call = bus.receive()
            if call.header.message_type != MessageType.method_call:
                continue
            question = (call.header.fields[HeaderFields.member], *call.body)
            if question == ("GetDeviceByIpIface", "eth0"):
                bus.send(new_method_return(call, "o", (device,)))
            elif question == ("Get", name + ".Device", "Metered") and call.header.fields[HeaderFields.path] == device:
                bus.send(new_method_return(call, "v", (("u", metered),)))
            else:
                bus.send(new_error(call, name + ".UnknownDevice"))
        """

    @Test func followsItsWordOverARealBus() async throws {
        try await TestNetwork.inside { _, host in
            let folder = try TemporaryDirectory()
            try await host.shell("mkdir /run/dbus; ip route add default via 10.77.0.9")
            let configuration = try folder.write("bus.conf", Self.busConfiguration)
            let bus = try host.start(
                "dbus-daemon", ["--nofork", "--print-address", "--config-file", configuration.path])
            _ = try await bus.firstLine()

            let monitor = FerrySystemPathMonitor()
            var manager: ChildProcess?
            func start() throws { manager = try host.start(PythonServer.interpreter, ["-c", Self.standIn]) }
            try await monitor.expect(after: { try start() }, \.isMetered)
            #expect(try await !FerrySystemPathMonitor(meteredInterfaces: ["eth0": false]).path().isMetered)
            try await monitor.expect(after: { manager?.send(SIGUSR1) }) { !$0.isMetered }
            try await manager?.stop()
            try await monitor.expect(after: { try start() }, \.isMetered)

            // One that hangs leaves its last word standing, and holds nothing up.
            manager?.send(SIGSTOP)
            try await host.shell("ip address add 10.66.0.1/24 dev eth0")
            #expect(try await monitor.path().isMetered)
            try await monitor.expect(after: { try await bus.stop() }) { !$0.isMetered }
            withExtendedLifetime((folder, manager)) {}
        }
    }
}
