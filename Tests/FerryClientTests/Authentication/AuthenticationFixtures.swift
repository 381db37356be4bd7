import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization

@testable import FerryTestFixtures

let alice = FerryCredential(user: "alice", password: "wonder:land é")
let bob = FerryCredential(user: "bob", password: "builder")
let wrong = FerryCredential(user: "alice", password: "guess")

func request(_ url: URL, as credential: FerryCredential?) -> FerryRequest {
    var request = FerryRequest(url: url)
    request.credential = credential
    return request
}

final class Log<Element: Sendable>: Sendable {
    private let elements = Mutex<[Element]>([])

    var all: [Element] { elements.withLock { $0 } }

    /// Returns how many there are now.
    @discardableResult
    func add(_ element: Element) -> Int {
        elements.withLock {
            $0.append(element)
            return $0.count
        }
    }
}

extension FerryResponse where Body == Data {
    var string: String { String(decoding: body, as: UTF8.self) }
}

extension FerrySession {
    func statuses(of url: URL, count: Int) async throws -> [Int] {
        try await withThrowingTaskGroup(of: Int.self) { group in
            for _ in 0..<count { group.addTask { try await self.data(from: url).status.code } }
            return try await group.reduce(into: []) { $0.append($1) }
        }
    }
}

extension FerryFaultyServer {
    /// A server that answers with the name of the user who has signed in.
    static func guarded(by challenge: String = #"Basic realm="home""#) async throws -> FerryFaultyServer {
        let server = try await FerryFaultyServer()
        server.on("*") { request in
            let known = [alice, bob].first { $0.authorization == request.headers["Authorization"] }
            return known?.user.map { .reply($0) }
                ?? .reply("who?", status: 401, headers: ["WWW-Authenticate": challenge])
        }
        return server
    }

    var authorizations: [String?] { requests.map { $0.headers["Authorization"] } }

    var home: FerryProtectionSpace {
        FerryProtectionSpace(scheme: "http", host: "127.0.0.1", port: port, realm: "home", method: .basic)
    }
}

/// Apache, with `alice` behind /basic and /digest, and as a forward proxy to loopback that asks her for Digest.
final class Apache: Sendable {
    let port: ReservedPort
    let proxyPort: ReservedPort
    private let directory: TemporaryDirectory
    private let process: ChildProcess

    init() async throws {
        (port, proxyPort, directory) = (try ReservedPort(), try ReservedPort(), try TemporaryDirectory())
        // As root, Apache serves as another user, who cannot enter the tests' folder by its path.
        let root = "/proc/self/cwd"
        let hash = try await ChildProcess.run("md5sum", input: Data("alice:vault:\(alice.secret)".utf8)).output
        let crypt = try await ChildProcess.run("openssl", ["passwd", "-apr1", alice.secret]).output
        try directory.write("digest.users", "alice:vault:\(hash.prefix(32))\n")
        try directory.write("basic.users", "alice:\(crypt)")
        for folder in ["basic", "digest"] { try directory.write("\(folder)/a.txt", folder) }
        try await ChildProcess.run("chmod", ["-R", "a+rX", directory.path]).checked()
        let modules = [
            "mpm_event", "authn_core", "authn_file", "authz_core", "authz_user", "auth_basic", "auth_digest", "proxy",
            "proxy_http", "proxy_connect",
        ]
        let digest = "AuthType Digest\nAuthName vault\nAuthUserFile \(root)/digest.users\nRequire valid-user"
        let file = try directory.write(
            "httpd.conf",
            """
            \(modules.map { "LoadModule \($0)_module /usr/lib/apache2/modules/mod_\($0).so" }.joined(separator: "\n"))
            \(geteuid() == 0 ? "User nobody\nGroup nogroup" : "")
            ServerName localhost
            Listen 127.0.0.1:\(port.number)
            Listen 127.0.0.1:\(proxyPort.number)
            PidFile httpd.pid
            DefaultRuntimeDir .
            ErrorLog error.log
            DocumentRoot \(root)
            <Location /basic>
            AuthType Basic
            AuthName hall
            AuthUserFile \(root)/basic.users
            Require valid-user
            </Location>
            <Location /digest>
            \(digest)
            </Location>
            <VirtualHost 127.0.0.1:\(proxyPort.number)>
            ProxyRequests On
            AllowCONNECT 1024-65535
            <Proxy *>
            \(digest)
            </Proxy>
            </VirtualHost>

            """)
        process = try ChildProcess("apache2", ["-X", "-d", directory.path, "-f", file.path], directory: directory.url)
        try await process.waitUntil("listen") { [proxyPort] in proxyPort.isListening }
    }

    func url(_ path: String) -> URL { .loopback(port: port.number, path: path) }
}

/// Finds every host on this machine.
struct Loopback: FerryResolver {
    var answers = ["127.0.0.1"]
    let asked = Log<String>()

    func addresses(for host: String) async throws -> [FerryIPAddress] {
        asked.add(host)
        return answers.compactMap { FerryIPAddress($0) }
    }
}
