import FerryCore

extension FerrySocketStream {
    /// Connects by TCP to a host's name or address, racing its addresses (RFC 8305).
    ///
    /// - Parameters:
    ///   - host: An address, or a name in ASCII.
    ///   - port: The port.
    ///   - tls: How to verify the server, for a connection that starts with TLS.
    ///   - resolver: What finds the addresses, in place of the system's resolver.
    ///   - timeout: The limit for all of it. Fails with `connectTimedOut`.
    /// - Returns: The open stream.
    /// - Throws: `hostNotFound`, `cannotConnect`, or one of the errors of TLS.
    public static func connect(
        to host: String, port: UInt16, tls: FerryTLSConfiguration? = nil, resolver: (any FerryResolver)? = nil,
        timeout: Duration? = .seconds(30)
    ) async throws -> FerrySocketStream {
        try await open("Connecting to \(host.quoted)", timeout: timeout) {
            let addresses: [FerryIPAddress] = try await (resolver ?? SystemResolver()).resolve(typed: host)
            let stream: FerrySocketStream = try await connect(
                to: addresses.map { FerrySocketAddress($0, port: port) }, timeout: nil)
            if let tls { try await stream.startTLS(host: host, configuration: tls, timeout: nil) }
            return stream
        }
    }

    /// Connects by TCP to whichever of `addresses` answers first, starting the attempts at intervals (Happy Eyeballs).
    public static func connect(
        to addresses: [FerrySocketAddress], timeout: Duration? = .seconds(30)
    ) async throws -> FerrySocketStream {
        try await open("Connecting", timeout: timeout) {
            await FerrySocketStream(try await SocketStream.connect(toFirstOf: addresses.map(\.system)))
        }
    }

    /// Connects to a Unix socket. A leading NUL makes `path` an abstract name.
    public static func connect(
        toUnixSocket path: String, timeout: Duration? = .seconds(30)
    ) async throws -> FerrySocketStream {
        try await open("Connecting to \(path.quoted)", timeout: timeout) {
            await FerrySocketStream(try await SocketStream.connect(toUnixSocket: path))
        }
    }

    /// Starts TLS as the client, and verifies that the server is `host`. If that fails the stream is closed.
    ///
    /// Call it while no read or write is in progress. Streams do not resume TLS sessions.
    public func startTLS(
        host: String, configuration: FerryTLSConfiguration = FerryTLSConfiguration(),
        applicationProtocols: [String] = [], timeout: Duration? = .seconds(30)
    ) async throws {
        try FerryTLSServer.validate(applicationProtocols)
        let port = Int(remoteAddress?.port ?? 0)
        let host: String = FerryIPAddress(host) == nil ? host.lowercased() : host
        try await secure(timeout: timeout) {
            try await TLSClient(configuration: configuration)
                .secure($0, host: host, port: port, protocols: applicationProtocols)
        }
    }

    /// Starts TLS as the server. If that fails the stream is closed.
    public func startTLS(as server: FerryTLSServer, timeout: Duration? = .seconds(30)) async throws {
        try await secure(timeout: timeout) { try await server.engine.secure($0) }
    }

    private static func open(
        _ step: String, timeout: Duration?, _ body: @escaping @Sendable () async throws -> FerrySocketStream
    ) async throws -> FerrySocketStream {
        try Task.checkCancellation()
        try EventLoop.shared.start()
        guard timeout != nil else { return try await body() }
        return try await Task { try await body() }.value(within: timeout, doing: step)
    }
}

extension Task where Failure == any Error {
    /// Waits for the task, and cancels it when the caller is cancelled or the time is up.
    @LoopActor func value(within timeout: Duration?, doing step: String) async throws -> Success {
        let deadline: Uptime = Uptime.now.after(timeout)
        let timer: LoopTimer = LoopTimer { cancel() }
        timer.schedule(at: deadline)
        defer { timer.cancel() }
        do {
            return try await withTaskCancellationHandler {
                try await value
            } onCancel: {
                cancel()
            }
        } catch is CancellationError where Uptime.now >= deadline {
            throw FerryError(.connectTimedOut, "\(step) took longer than \((timeout ?? .zero).spelledOut)")
        }
    }
}
