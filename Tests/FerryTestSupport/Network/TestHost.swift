import Foundation

/// A machine of a test's own: a network namespace with its own name, `/sys` and empty `/run`.
///
/// The namespace has no name and is held by a process alone, so it goes with this object or the test process, and
/// cannot clash with another.
package final class TestHost: Sendable {
    /// Its number on the network, from 1.
    package let number: Int

    /// Nil where the host is this very process.
    private let holder: ChildProcess?
    private let entersUserNamespace: Bool

    /// Starts a host with nothing but loopback. One made `inside` another can be wired to it.
    init(number: Int, inside parent: TestHost? = nil) async throws {
        self.number = number
        // Without root, a user namespace grants what is needed.
        entersUserNamespace = geteuid() != 0
        let script = """
            mount -t sysfs sysfs /sys
            mount -t tmpfs tmpfs /run
            hostname host\(number)
            ip link set lo up
            for scope in all default; do echo 0 > /proc/sys/net/ipv6/conf/$scope/accept_dad; done
            echo ready
            exec sleep infinity
            """
        let user = entersUserNamespace && parent == nil ? ["--map-root-user"] : []
        let command =
            try (parent?.entry() ?? []) + ["unshare", "--net", "--mount", "--uts"] + user + ["sh", "-ec", script]
        let process = try ChildProcess(command[0], Array(command.dropFirst()), environment: Self.environment)
        _ = try await process.firstLine()
        holder = process
    }

    /// The host that this process already runs in.
    init(currentWithNumber number: Int) { (self.number, holder, entersUserNamespace) = (number, nil, false) }

    /// Its host name.
    package var name: String { "host\(number)" }
    /// Its address on `eth0`, in 10.77.0.0/24.
    package var ipv4: String { "10.77.0.\(number)" }
    /// Its address on `eth0`, in fd77::/64.
    package var ipv6: String { "fd77::\(number)" }

    var pid: pid_t { holder?.pid ?? getpid() }

    /// Starts a program on the host.
    package func start(
        _ program: String, _ arguments: [String] = [], input: Data = Data(), environment: [String: String?] = [:],
        directory: URL? = nil
    ) throws -> ChildProcess {
        let folder = directory?.path ?? FileManager.default.currentDirectoryPath
        let command = try entry() + ["env", "--chdir", folder, Spawn.locate(program)] + arguments
        return try ChildProcess(
            command[0], Array(command.dropFirst()), input: input,
            environment: Self.environment.merging(environment) { $1 })
    }

    /// Runs a program on the host to its end.
    @discardableResult
    package func run(
        _ program: String, _ arguments: [String] = [], input: Data = Data(), environment: [String: String?] = [:],
        directory: URL? = nil, timeout: Duration = .seconds(60)
    ) async throws -> ProcessResult {
        try await start(program, arguments, input: input, environment: environment, directory: directory)
            .wait(timeout: timeout)
    }

    /// Runs shell commands on the host, such as `ip link set eth0 down`, and throws if one fails.
    @discardableResult
    package func shell(_ script: String) async throws -> String {
        try await run("sh", ["-ec", script]).checked().output
    }

    /// Drops this share of the packets that come in, at random. It uses nftables, as many kernels lack netem.
    package func setLoss(percent: Int) async throws {
        let rule = percent >= 100 ? "drop" : "numgen random mod 100 < \(percent) drop"
        try await shell(
            """
            nft 'add table inet loss; add chain inet loss in { type filter hook prerouting priority raw; }
                flush chain inet loss in; add rule inet loss in iifname != "lo" \(rule)'
            """)
    }

    private static var environment: [String: String?] {
        [
            "PATH": (ProcessInfo.processInfo.environment["PATH"] ?? "/usr/bin:/bin") + ":/usr/sbin:/sbin",
            "DBUS_SYSTEM_BUS_ADDRESS": nil, "FERRY_METERED": nil,
        ]
    }

    /// What to put before a command to run it on the host.
    private func entry() throws -> [String] {
        guard let holder else { return [] }
        // Its id could by now be that of a process on the real network.
        if let result = holder.result { throw FixtureError("\(name) has ended, with \(result)") }
        let user = entersUserNamespace ? ["--user", "--preserve-credentials"] : []
        return ["nsenter", "--target", "\(holder.pid)", "--net", "--mount", "--uts"] + user
    }
}
