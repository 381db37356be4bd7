import FerryCore
import FerryDiscovery
import FerryTestSupport
import Foundation
import Synchronization

enum Family { case ipv4, ipv6, both }

extension TestHost {
    /// Leaves it one family, and the test's own resolv.conf in place of the machine's.
    @discardableResult
    func prepared(_ family: Family = .both, resolver: String = "") async throws -> TestHost {
        try await shell("printf '\(resolver)' > /run/resolv.conf; mount --bind /run/resolv.conf /etc/resolv.conf")
        if family == .ipv4 { try await shell("echo 1 > /proc/sys/net/ipv6/conf/eth0/disable_ipv6") }
        if family == .ipv6 { try await shell("ip -4 address flush dev eth0") }
        return self
    }

    func address(_ family: Family) -> String { family == .ipv6 ? ipv6 : ipv4 }
}

/// Another implementation, which offers "Theirs" on port 81 with `k=v`, and prints the services that it resolves.
struct Peer {
    enum Kind { case avahi, zeroconf }

    let publisher: ChildProcess
    let browser: ChildProcess
    let daemon: ChildProcess?

    init(_ kind: Kind, on host: TestHost, family: Family, ttl: Int = 120) async throws {
        if kind == .zeroconf {
            let arguments = ["-uc", Self.zeroconf, host.name, host.address(family), "\(ttl)"]
            publisher = try host.start("/usr/bin/python3", arguments)
            (browser, daemon) = (publisher, nil)
        } else {
            let server = try host.start("sh", ["-ec", Self.avahi])
            try await server.waitUntil("start") { server.errors.contains("Server startup complete") }
            daemon = server
            publisher = try host.start(
                "avahi-publish", ["-s", "--subtype=_red._sub._demo._tcp", "Theirs", "_demo._tcp", "81", "k=v"])
            browser = try host.start("stdbuf", ["-oL", "avahi-browse", "-rpk", "_demo._tcp"])
        }
        try await publisher.waitUntil("publish") { publisher.errors.contains("Established") }
    }

    /// Waits for a line that has all of `parts`.
    func sees(_ parts: String...) async throws {
        do {
            try await eventually {
                browser.output.split(separator: "\n").contains { line in parts.allSatisfy { line.contains($0) } }
            }
        } catch {
            throw FixtureError("the peer never saw \(parts), only: \(browser.output) \(browser.errors)")
        }
    }

    /// The bus is the host's own and lets anybody do anything, so that it also runs in a user namespace.
    private static let avahi = """
        mkdir -p /run/dbus
        echo '<busconfig><listen>unix:path=/run/dbus/system_bus_socket</listen><policy context="default">
            <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
            </policy></busconfig>' > /run/bus.conf
        dbus-daemon --config-file=/run/bus.conf --nofork &
        until [ -S /run/dbus/system_bus_socket ]; do sleep 0.02; done
        printf 'root:x:0:0::/:/bin/sh\\navahi:x:0:0::/:/bin/sh\\n' > /run/passwd
        printf 'root:x:0:\\navahi:x:0:\\n' > /run/group
        for file in passwd group; do mount --bind /run/$file /etc/$file; done
        printf '[wide-area]\\nenable-wide-area=no\\n' > /run/avahi.conf
        exec avahi-daemon -f /run/avahi.conf --no-drop-root --no-chroot --no-rlimits
        """

    private static let zeroconf = """
        import signal, socket, sys
        from zeroconf import IPVersion, ServiceBrowser, ServiceInfo, ServiceStateChange, Zeroconf
        host, address, ttl = sys.argv[1:]
        kind = "_demo._tcp.local."
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        if ":" in address:
            zc = Zeroconf([socket.if_nametoindex("eth0")], ip_version=IPVersion.V6Only)
        else:
            zc = Zeroconf([address], ip_version=IPVersion.V4Only)
        def changed(zeroconf, service_type, name, state_change):
            if state_change is ServiceStateChange.Removed:
                print("-;", name)
            elif info := zc.get_service_info(kind, name, 15000):
                text = [f"{key.decode()}={(value or b'').decode()}" for key, value in info.properties.items()]
                print("=;", name, info.parsed_addresses(), info.port, text)
        zc.register_service(ServiceInfo(kind, "Theirs." + kind, 81, properties={"k": "v"}, server=host + ".local.",
                                        parsed_addresses=[address], host_ttl=int(ttl)))
        browser = ServiceBrowser(zc, kind, handlers=[changed])
        print("Established", file=sys.stderr)
        signal.sigwait([signal.SIGTERM])
        zc.close()
        """
}

/// Reads changes in the background.
final class Recorder<Value: Hashable & Sendable>: Sendable {
    private final class Log: Sendable { let batches = Mutex<[[FerryDiscoveryChange<Value>]]>([]) }

    private let log = Log()
    private let task: Task<Void, any Error>

    init(_ changes: FerryDiscoveryChanges<Value>) {
        task = Task { [log] in for try await batch in changes { log.batches.withLock { $0.append(batch) } } }
    }

    deinit { task.cancel() }

    var batches: [[FerryDiscoveryChange<Value>]] { log.batches.withLock { $0 } }

    /// Waits for a change that `matches`.
    @discardableResult
    func sees(line: Int = #line, _ matches: (FerryDiscoveryChange<Value>) -> Bool) async throws -> Value {
        try? await eventually { batches.joined().contains(where: matches) }
        if let change = batches.joined().first(where: matches) { return change.value }
        task.cancel()
        throw FixtureError("line \(line) saw only \(batches.suffix(5)), then \(await task.result)")
    }

    func seesRemoval(line: Int = #line, _ matches: (Value) -> Bool) async throws {
        try await sees(line: line) { if case .removed(let value) = $0 { matches(value) } else { false } }
    }
}
