import FerryCore
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@Suite struct StuckLookupTests {
    /// Answers names under `good` with 10.1.2.3, and is silent about all others.
    private static let nameServer = """
        import socket
        s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        s.bind(("127.0.0.1", 53))
        print("ready")
        seen = set()
        while True:
            query, peer = s.recvfrom(512)
            if b"good" in query:
                record = b"\\xc0\\x0c\\0\\1\\0\\1\\0\\0\\0\\0\\0\\4\\x0a\\1\\2\\3" if query[-3] == 1 else b""
                s.sendto(query[:2] + b"\\x81\\x80\\0\\1\\0" + bytes([bool(record), 0, 0, 0, 0]) + query[12:] + record, peer)
            elif query[12:-4] not in seen:
                seen.add(query[12:-4])
                print("stuck")
        """

    @Test func theyDelayNoOtherName() async throws {
        try await TestNetwork.inside { _, host in
            // Which makes for 256 threads.
            var limit = rlimit(rlim_cur: 1024, rlim_max: 1024)
            try #require(setrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit) == 0)
            try await host.shell(
                """
                printf 'nameserver 127.0.0.1\\noptions timeout:30 attempts:2\\n' > /run/resolv.conf
                echo '10.4.5.6 listed.test' > /run/hosts
                mount --bind /run/resolv.conf /etc/resolv.conf; mount --bind /run/hosts /etc/hosts
                """)
            let server = try host.start(PythonServer.interpreter, ["-u", "-c", Self.nameServer])
            _ = try await server.firstLine()
            var stuck: [Task<[FerryIPAddress], any Error>] = []
            func clog(upTo count: Int, threads: Int) async throws {
                while stuck.count < count {
                    stuck.append(
                        Task { [name = "n\(stuck.count).dead.test."] in try await SystemResolver().resolve(name) })
                    // One at a time, or the server's socket would overflow.
                    try await eventually { server.output.split(separator: "\n").count > min(stuck.count, threads) }
                }
            }
            func address(of name: String) async throws -> String? {
                let lookup = Task { try await SystemResolver().resolve(name) }
                let guardTask = Task {
                    try await Task.sleep(for: .seconds(15))
                    lookup.cancel()
                }
                defer { guardTask.cancel() }
                return try await lookup.value.first?.description
            }
            try await clog(upTo: 200, threads: 256)
            #expect(try await [address(of: "a.good.test"), address(of: "b.good.test")] == ["10.1.2.3", "10.1.2.3"])
            try await clog(upTo: 300, threads: 256)
            #expect(try await [address(of: "listed.test"), address(of: "a.good.test")] == ["10.4.5.6", "10.1.2.3"])
            for task in stuck { task.cancel() }
        }
    }
}
