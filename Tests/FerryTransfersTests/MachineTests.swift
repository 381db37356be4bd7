import FerryTestSupport
import Foundation
import Testing

/// The daemon on a machine of the test's own, with a real link and a small disk, and no way to the internet.
@Suite(.timeLimit(.minutes(2))) struct MachineTests {
    let network: TestNetwork
    let client: TestHost
    let folder: TemporaryDirectory
    let url: String
    let programs: [ChildProcess]

    init() async throws {
        (network, folder) = (try await TestNetwork(), try TemporaryDirectory())
        client = try await network.addHost()
        let host = try await network.addHost()
        url = "http://\(host.ipv4)/file"
        try folder.write("file", content + content + content)
        let hosts = try folder.write("hosts", "\(host.ipv4) neighbour\n")
        try await client.shell(
            "mkdir /run/disk; mount -t tmpfs -o size=2m tmpfs /run/disk; mount --bind \(hosts.path) /etc/hosts")
        let script = """
            import http.server, socketserver
            server = socketserver.ThreadingTCPServer(("", 80), http.server.SimpleHTTPRequestHandler)
            print("ready")
            server.serve_forever()
            """
        let server = try host.start(PythonServer.interpreter, ["-u", "-c", script], directory: folder.url)
        _ = try await server.firstLine()
        let daemon = try client.start(
            TestProcess.builtProduct("ferry").path, ["daemon", "--state-dir", "/run/disk/state", "--idle-exit", "0"])
        programs = [server, daemon]
        try await daemon.waitUntil("it listens") { [client] in
            try await client.run("test", ["-S", "/run/disk/state/daemon.socket"]).status == 0
        }
    }

    func ferry(_ arguments: [String]) async throws -> ProcessResult {
        try await client.run(TestProcess.builtProduct("ferry").path, arguments + ["--state-dir", "/run/disk/state"])
    }

    func add(_ arguments: String...) async throws -> [String] {
        try await ferry(["download", "--background", "--noproxy", "*"] + arguments).checked().line
            .components(separatedBy: "\n")
    }

    func listing() async throws -> String { try await ferry(["transfers", "list"]).checked().output }

    @Test func aTransferWaitsForItsLinkAndThenGoesOn() async throws {
        try await client.shell("ip link set eth0 down")
        let ids = try await add("--retry", "0", "-o", folder.file("copy").path, url)
        try await eventually { try await listing().contains("waitingForNetwork") }
        try await client.shell("ip link set eth0 up")
        try await ferry(["transfers", "wait"] + ids).checked()
        #expect(try folder.read("copy") == folder.read("file"))
    }

    @Test func aNeighboursRefusalIsNotBlamedOnTheNetwork() async throws {
        let ids = try await add("--retry", "0", "-o", folder.file("copy").path, "http://neighbour:81/")
        try await eventually { try await listing().contains("refused") }
        try #require(await listing().contains("failed"))
        #expect(try await ferry(["transfers", "wait"] + ids).status == 7)
    }

    @Test func transfersFailAndAreCancelledThoughTheirJournalsDiskIsFull() async throws {
        try folder.write("list", (1...30).map { "\(url)?\($0)\n" }.joined())
        _ = try await listing()
        try await client.shell("head -c 600000 /dev/zero > /run/disk/other")
        let ids = try await add("--input-file", folder.file("list").path, "--output-dir", "/run/disk")
        let result = try await ferry(["transfers", "wait"] + ids)
        #expect(result.status == 23 && result.errors.ranges(of: "No space left").count == 30, "\(result)")
        try await client.shell("cat /dev/zero >> /run/disk/other || true")
        try await ferry(["transfers", "cancel"] + ids).checked()
        #expect(try await client.shell("ls -A /run/disk") == "other\nstate\n")
    }
}
