import Ferry
import FerryFTP
import FerryTestSupport
import Foundation
import Testing

/// A real server on loopback, with `root` as the folder that its URLs start at.
struct Server: Sendable {
    enum Kind: CaseIterable {
        case pyftpdlib, vsftpd, vsftpdExplicit, vsftpdImplicit, sshd
    }

    let root: TemporaryDirectory
    let process: ChildProcess
    let base: String
    var options = FerryFTPTransport.Options()
    /// Holds configuration files and keys.
    var home: TemporaryDirectory?
    private var owner: (any Sendable)?

    static func start(_ kind: Kind) async throws -> Server {
        switch kind {
        case .pyftpdlib: try await pyftpdlib()
        case .vsftpd, .vsftpdExplicit, .vsftpdImplicit: try await vsftpd(kind)
        case .sshd: try await sshd()
        }
    }

    /// Lets in alice with the password "wonder", and anonymous users unless it is `guarded`.
    /// `rights` are pyftpdlib's letters, and `setup` is Python that may change `handler`.
    static func pyftpdlib(guarded: Bool = false, rights: String = "elradfmwM", setup: String = "") async throws
        -> Server
    {
        let server = try await PythonServer(
            script: """
                import logging, os, sys
                from pyftpdlib import authorizers, handlers, log, servers
                log.config_logging(level=logging.DEBUG)
                handler = handlers.FTPHandler
                handler.auth_failed_timeout = 0.001
                # Tests watch a file grow, and Python 3.14 would hold back up to 128 KiB of it.
                handler.abstracted_fs.open = lambda self, name, mode: open(name, mode, buffering=0)
                handler.authorizer = authorizers.DummyAuthorizer()
                handler.authorizer.add_user("alice", "wonder", ".", perm="elradfmw")
                if sys.argv[1] == "false":
                    handler.authorizer.add_anonymous(".", perm=sys.argv[2])
                exec(sys.argv[3])
                server = servers.FTPServer(("127.0.0.1", 0), handler)
                print(server.address[1])
                server.serve_forever()
                """,
            arguments: ["\(guarded)", rights, setup])
        return Server(python: server)
    }

    /// Serves the ten digits as any file, and misbehaves as `fault` says. It prints each command.
    static func scripted(_ fault: String) async throws -> Server {
        let script = #"""
            import os, signal, socket, socketserver, sys, time
            fault = sys.argv[1]
            class Handler(socketserver.StreamRequestHandler):
                def say(self, text): self.wfile.write(text.encode() + b"\r\n")
                def handle(self):
                    if fault == "mute": time.sleep(60)
                    if fault == "stop at login": self.while_stopped(lambda: self.say("220 Hi"))
                    else: self.say({"busy": "421 Too many users", "odd": "150 What"}.get(fault, "220 Hi"))
                    port = 0
                    for line in self.rfile:
                        line = line.decode().strip()
                        print(line)
                        verb = line.split()[0]
                        if verb == "PASV":
                            passive = socket.create_server(("127.0.0.1", 0))
                            port = passive.getsockname()[1]
                        if verb in ("RETR", "STOR"):
                            if fault == "stop at data": self.while_stopped(lambda: self.say("150 Here"))
                            else: self.say("150 Here")
                            with passive.accept()[0] as data: self.transfer(verb, data)
                            if fault == "hangup": return
                            if fault == "unconfirmed": time.sleep(60)
                            self.say({"aborted": "426 Aborted", "full": "552 Full"}.get(fault, "226 Done"))
                        elif verb == "PASS" and fault == "echo": self.say("530 \x1b[2J Bad: " + line)
                        elif verb == "SIZE" and fault in ("short", "norest"): self.say("213 20" if fault == "short" else "213 10")
                        else:
                            self.say({"USER": "331 Go on", "PASS": "230 In", "PWD": '257 "/"', "TYPE": "200 Set",
                                      "PASV": f"227 At (127,0,0,2,{port >> 8},{port & 255})"}.get(verb, "502 Unknown"))
                def while_stopped(self, reply):
                    while not os.path.exists("pid"): time.sleep(0.001)
                    client = int(open("pid").read())
                    os.kill(client, signal.SIGSTOP)
                    time.sleep(2.5)
                    reply()
                    os.kill(client, signal.SIGCONT)
                    time.sleep(0.02)
                def transfer(self, verb, data):
                    if verb == "STOR":
                        if fault == "ticket": data.sendall(b"never read")
                        count = 0
                        while chunk := data.recv(16384):
                            count += len(chunk)
                            if fault == "ticket": time.sleep(0.002)
                        print("stored", count)
                        return
                    data.sendall(b"0123456789")
                    while fault == "drip" and not os.path.exists("done"):
                        data.sendall(b".")
                        time.sleep(0.02)
                    if fault == "stall":
                        data.recv(1)
                        print("closed")
                    if fault == "endless":
                        data.settimeout(0.3)
                        try:
                            for _ in range(4096): data.sendall(bytes(65536))
                        except TimeoutError: print("blocked")
            server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
            print(server.server_address[1])
            server.serve_forever()
            """#
        return Server(python: try await PythonServer(script: script, arguments: [fault]))
    }

    private init(python: PythonServer) {
        (root, process, base, owner) = (python.root, python.process, "ftp://127.0.0.1:\(python.port)/", python)
    }

    private init(
        _ program: String, _ arguments: [String], scheme: String, port: ReservedPort, root: TemporaryDirectory,
        home: TemporaryDirectory
    ) async throws {
        let process = try ChildProcess(program, arguments)
        try await process.waitUntil("\(program) to listen") { port.isListening }
        (self.root, self.process, self.home, owner) = (root, process, home, port)
        base = "\(scheme)://127.0.0.1:\(port.number)\(scheme == "sftp" ? root.path : "")/"
    }

    static func vsftpd(_ kind: Kind = .vsftpdExplicit, certificate: TestPKI.Leaf = .good, isDropBox: Bool = false)
        async throws -> Server
    {
        let (root, home, port) = (try TemporaryDirectory(), try TemporaryDirectory(), try ReservedPort())
        let pki = try await TestPKI.shared
        let yes = """
            listen run_as_launching_user anonymous_enable write_enable anon_upload_enable anon_other_write_enable \
            allow_anon_ssl force_anon_logins_ssl force_anon_data_ssl
            """
        var lines = yes.split(separator: " ").filter { kind != .vsftpd || !$0.hasSuffix("ssl") }.map { "\($0)=YES" }
        lines += ["seccomp_sandbox", "isolate", "isolate_network", "anon_world_readable_only"].map { "\($0)=NO" }
        lines += ["listen_address=127.0.0.1", "listen_port=\(port.number)", "anon_root=\(root.path)"]
        if isDropBox { lines += ["anon_other_write_enable=NO", "dirlist_enable=NO", "download_enable=NO"] }
        if kind != .vsftpd {
            lines += [
                "ssl_enable=YES", "rsa_cert_file=\(pki.certificate(certificate).path)",
                "rsa_private_key_file=\(pki.key(certificate).path)", "ssl_ciphers=HIGH",
                "implicit_ssl=\(kind == .vsftpdImplicit ? "YES" : "NO")",
            ]
        }
        let file = try home.write("vsftpd.conf", lines.joined(separator: "\n") + "\n")
        var server = try await Server(
            "/usr/sbin/vsftpd", [file.path], scheme: kind == .vsftpdImplicit ? "ftps" : "ftp", port: port, root: root,
            home: home)
        server.options.requiresTLS = kind == .vsftpdExplicit
        return server
    }

    /// Its `home` has a `.ssh` folder that knows the server and can sign in to it.
    /// `denied` lists the SFTP requests that it refuses.
    static func sshd(denied: String? = nil) async throws -> Server {
        let (root, home, port) = (try TemporaryDirectory(), try TemporaryDirectory(), try ReservedPort())
        try home.write(".ssh/known_hosts", "")
        for name in ["host", "other", ".ssh/id_ed25519"] {
            try await ChildProcess.run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", home.file(name).path])
                .checked()
        }
        try await ChildProcess.run("ssh-keygen", ["-q", "-t", "ecdsa", "-N", "", "-f", home.file("ecdsa").path])
            .checked()
        for (file, key) in [(".ssh/known_hosts", "host.pub"), ("wrong_hosts", "other.pub")] {
            try home.write(file, Data("[127.0.0.1]:\(port.number) ".utf8) + home.read(key))
        }
        // Run by root, sshd needs the folder that its service would have made.
        if getuid() == 0 { mkdir("/run/sshd", 0o755) }
        // From OpenSSH 9.8, an address is shut out after a few failed logins. Older versions reject the option.
        let noPenalties = "PerSourcePenalties no"
        let check = try await ChildProcess.run(
            "/usr/sbin/sshd", ["-t", "-f", "/dev/null", "-h", home.file("host").path, "-o", noPenalties])
        let file = try home.write(
            "sshd_config",
            """
            ListenAddress 127.0.0.1:\(port.number)
            HostKey \(home.path)/host
            HostKey \(home.path)/ecdsa
            AuthorizedKeysFile \(home.path)/.ssh/id_ed25519.pub
            PidFile none
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            Subsystem sftp internal-sftp \(denied.map { "-P " + $0 } ?? "")
            LogLevel VERBOSE
            \(check.status == 0 ? noPenalties : "")

            """)
        var server = try await Server(
            "/usr/sbin/sshd", ["-D", "-e", "-f", file.path], scheme: "sftp", port: port, root: root, home: home)
        server.options.hostKeys = .knownHosts(home.file(".ssh/known_hosts"))
        server.options.privateKey = .file(home.file(".ssh/id_ed25519"))
        return server
    }

    var log: String { process.output + process.errors }

    func url(_ path: String = "file") throws -> URL { try #require(URL(string: base + path)) }

    /// The session keeps the server running.
    func session(_ adjust: (inout FerrySession.Configuration) throws -> Void = { _ in }) async throws -> FerrySession {
        var configuration = FerrySession.Configuration()
        configuration.proxies = .direct
        configuration.timeouts.total = .seconds(40)
        configuration.tls.roots = .file(try await TestPKI.shared.ca)
        configuration.schemes.register(FerryFTPTransport(options: options))
        configuration.middleware = [Keeper(server: self)]
        try adjust(&configuration)
        return FerrySession(configuration: configuration)
    }

    /// Writes a file that last changed long ago.
    func put(_ name: String, _ data: Data, at time: TimeInterval = 1_700_000_000) throws {
        let file = try root.write(name, data)
        try FileManager.default.setAttributes(
            [.modificationDate: Date(timeIntervalSince1970: time)], ofItemAtPath: file.path)
    }

    func waitForLog(of text: String) async throws { try await eventually("\(text) in the log") { log.contains(text) } }
}

private struct Keeper: FerryMiddleware {
    let server: Server

    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        try await next.send(request)
    }
}

/// Bytes that do not repeat at any power of two.
func sample(_ count: Int, seed: UInt64 = 1) -> Data {
    var generator = SeededGenerator(seed: seed)
    let block = Data((0..<4099).map { _ in UInt8.random(in: 0...255, using: &generator) })
    var data = Data()
    while data.count < count { data += block }
    return data.prefix(count)
}

@discardableResult
func expectFailure<Value>(
    _ code: FerryError.Code, sourceLocation: SourceLocation = #_sourceLocation, _ work: () async throws -> Value
) async -> FerryError? {
    do {
        _ = try await work()
        Issue.record("It succeeded, in place of \(code)", sourceLocation: sourceLocation)
        return nil
    } catch {
        #expect((error as? FerryError)?.code == code, "\(error)", sourceLocation: sourceLocation)
        return error as? FerryError
    }
}

/// Runs the command. A nil value in `environment` removes a variable.
func runFerry(_ arguments: [String], environment: [String: String?] = [:]) async throws -> ProcessResult {
    try await ChildProcess.run(TestProcess.builtProduct("ferry").path, arguments, environment: environment)
}
