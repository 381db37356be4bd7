#if FERRY_HTTP3
    import FerryCore
    import FerrySockets

    /// Tries HTTP/3 alongside a route's TCP connections, and drains those once it works.
    ///
    /// No request depends on the attempt. QUIC gets a short head start, then TCP starts and QUIC continues in the
    /// background.
    @LoopActor
    final class HTTP3Race {
        private static let headStart: Duration = .milliseconds(100)
        /// How long a server that refuses TCP has to answer over UDP.
        private static let lateAnswerTime: Duration = .seconds(1)
        private static let timeLimit: Duration = .seconds(10)

        private var attempt: (task: Task<Void, Never>, timer: LoopTimer, started: Uptime)?
        private var attemptEnded = LoopSignal()
        private var overTCP: [ObjectIdentifier: any HTTPConnection] = [:]

        /// Starts an attempt if requests go over TCP to a server that offers HTTP/3.
        func upgradeIfOffered(in pool: HostPool) { if !overTCP.isEmpty { start(in: pool) } }

        /// Holds a TCP dial back while HTTP/3 may be about to connect. If it does, the dial's task is cancelled.
        func giveHeadStart(in pool: HostPool) async throws {
            // Reading the roots would use up the head start.
            try await pool.owner.dialer.tls.prepare()
            try Task.checkCancellation()
            start(in: pool)
            try await wait(upTo: Self.headStart)
        }

        func waitForLateAnswer() async { try? await wait(upTo: Self.lateAnswerTime) }

        func connectionDidOpen(_ connection: any HTTPConnection) {
            guard connection is HTTP3Connection else {
                overTCP[ObjectIdentifier(connection)] = connection
                return
            }
            connection.pool.owner.altSvc.withdrawFailure(of: connection.pool.route.origin)
            // Deferred until the pool has the new connection, so that it does not dial replacements for these.
            EventLoop.shared.enqueue { [older = exchange(&overTCP, with: [:])] in
                for connection in older.values where !connection.isClosed { connection.drain() }
            }
        }

        func connectionDidRetire(_ connection: any HTTPConnection) { overTCP[ObjectIdentifier(connection)] = nil }

        func endAttempt() {
            guard let attempt = attempt.take() else { return }
            attempt.task.cancel()
            attempt.timer.cancel()
            attemptEnded.notify()
        }

        private func start(in pool: HostPool) {
            let owner: ConnectionPool = pool.owner
            guard attempt == nil,
                let port = owner.altSvc.port(
                    for: pool.route.origin, isAssumed: owner.settings.assumesHTTP3Capable, at: .now)
            else { return }
            // Record a failure until it succeeds, so that an interrupted attempt is not repeated for every request.
            owner.altSvc.noteFailure(of: pool.route.origin, at: .now)
            let task: Task<Void, Never> = Task.detached { await self.run(in: pool, port: port) }
            let timer = LoopTimer { self.endAttempt() }
            timer.schedule(at: Uptime.now.after(Self.timeLimit))
            attempt = (task, timer, .now)
        }

        private func run(in pool: HostPool, port: Int) async {
            // Whatever is wrong with the server or the settings, the dial over TCP reports it.
            try? await pool.dialHTTP3(
                port: port, guardedBy: PathGuard(route: pool.route, monitor: pool.owner.settings.pathMonitor))
            if !Task.isCancelled { endAttempt() }
        }

        private func wait(upTo limit: Duration) async throws {
            if let deadline = attempt?.started.after(limit), Uptime.now < deadline {
                try await attemptEnded.next().value(until: deadline)
            }
            try Task.checkCancellation()
        }
    }
#endif
