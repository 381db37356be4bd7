import FerryTestSupport
import Foundation
import Testing

@Suite struct DiscoveryCommandTests {
    let ferry: String

    init() throws { ferry = try TestProcess.builtProduct("ferry").path }

    /// With no name server, in place of the machine's.
    func addHost(to network: TestNetwork) async throws -> TestHost {
        let host = try await network.addHost()
        try await host.shell("mount --bind /dev/null /etc/resolv.conf")
        return host
    }

    @Test func aPublishedServiceIsListedLoadedAndSaysGoodbye() async throws {
        let network = try await TestNetwork()
        let (client, server) = (try await addHost(to: network), try await addHost(to: network))
        let folder = try TemporaryDirectory()
        try folder.write("page", "ahoy")
        let web = try server.start(
            "socat", ["TCP6-LISTEN:8080,fork", "SYSTEM:sed -n /^.$/q; echo HTTP/1.0 200 OK; echo; cat page"],
            directory: folder.url)
        let publisher = try server.start(
            ferry,
            ["publish", "My notes", "_http._tcp", "8080", "path=/a=b", "flag", "odd=\u{9B}2J", "--host", "notes"])
        #expect(try await publisher.firstLine() == #"Published "My notes" as _http._tcp at notes.local:8080"#)

        let browser = try client.start(ferry, ["browse", "_http._tcp", "--json"])
        let line = try await browser.firstLine()
        let fields = try #require(try JSONSerialization.jsonObject(with: Data(line.utf8)) as? [String: Any])
        #expect(
            ["event", "name", "type", "host"].map { fields[$0] as? String } == [
                "added", "My notes", "_http._tcp", "notes.local",
            ])
        #expect((fields["addresses"] as? [String])?.prefix(2) == [server.ipv6, server.ipv4])
        #expect(line.contains(#""port":8080,"txt":{"flag":null,"odd":"\u009b2J","path":"/a=b"}"#))

        #expect(try await client.run(ferry, ["browse", "--count", "1"]).checked().output == "+ _http._tcp\n")
        #expect(try await client.run(ferry, ["get", "http://NOTES.local:8080/"]).checked().output == "ahoy")
        #expect(try await client.run(ferry, ["get", "--no-mdns", "http://notes.local:8080/"]).status == 6)
        #expect(try await client.run(ferry, ["net", "http://notes.local/"]).checked().output.contains("directly"))
        let rival = try await client.run(ferry, ["publish", "my notes", "_http._tcp", "1", "--no-rename"])
        #expect(rival.status == 1 && rival.errors.contains("Another service"))

        publisher.send(SIGINT)
        #expect(try await publisher.wait().status == 0)
        try await browser.waitUntil("hear the goodbye") { browser.output.contains(#""event":"removed""#) }
        withExtendedLifetime((network, web, folder)) {}
    }

    @Test func mistakesAndAnEmptyNetworkAreNamed() async throws {
        let network = try await TestNetwork()
        let host = try await addHost(to: network)
        func expect(_ words: String, _ status: Int32, _ message: String) async throws {
            let result = try await host.run(ferry, words.split(separator: " ").map(String.init))
            #expect(result.status == status && (result.errors + "\n").contains(message), "\(words): \(result)")
        }
        try await expect("browse http", 2, "_name._tcp")
        try await expect("publish a _http._tcp 65536", 2, "0 to 65535")
        try await expect("publish a _http._tcp 80 =x", 2, "TXT key")
        try await expect("browse _http._tcp --timeout 0.1", 0, "\n")
        try await expect("browse _http._tcp --timeout 0.1 --count 1", 28, "Found 0 of 1")
        try await expect("get ftp://127.0.0.1:2121/", 7, "connect")
        try await host.shell("ip link set eth0 down")
        try await expect("browse", 1, "multicast")
        try await expect("publish a _http._tcp 80", 1, "multicast")
        try await expect("get http://a.local/", 6, "multicast")
        withExtendedLifetime(network) {}
    }
}
