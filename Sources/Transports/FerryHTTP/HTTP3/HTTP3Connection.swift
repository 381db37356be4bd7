#if FERRY_HTTP3
    import FerryCore
    import FerrySockets

    /// An HTTP/3 client connection. Whatever an iteration of the loop produces goes out at its end.
    ///
    /// This class does the I/O, and `MultiplexStateMachine` decides what follows from it, as it does for HTTP/2.
    @LoopActor
    final class HTTP3Connection: MultiplexedConnection, StreamObserver {
        /// A connect that takes longer may have waited for an outage to end, and shows nothing about UDP.
        private static let tcpProbeTime: Duration = .seconds(2)

        let record: ConnectionRecord
        let pool: HostPool
        let session: HTTP3Session
        let timer = LoopTimer()
        /// The streams whose exchanges have not ended.
        var streams: [Int32: RequestStream] = [:]
        @exclusivity(unchecked) var lastUsedStream: (id: Int32, stream: RequestStream)?
        // Exclusivity checks are off because this is accessed for every packet, and never across a re-entrant call.
        @exclusivity(unchecked) var state: MultiplexStateMachine
        @exclusivity(unchecked) var bytesRead: Int = 0
        /// When the present call to read or write began.
        @exclusivity(unchecked) private(set) var now: Uptime = .now
        var toResubmit: [Exchange] = []
        var windowAllowance: Int = ReceiveWindow.connectionAllowance
        var lastClosedBody: BodyProgress?

        var isFlushScheduled: Bool = false
        private var tcpProbe: Task<Void, Never>?
        private var hasFailed: Bool = false

        /// Connects to the pool's origin at a UDP port. It has no time limit: cancel the task.
        static func dial(for pool: HostPool, port: Int, guardedBy paths: PathGuard) async throws -> HTTP3Connection {
            let dialer: Dialer = pool.owner.dialer
            let origin: Origin = pool.route.origin
            try await dialer.tls.prepare()
            let started: Uptime = .now
            let endpoint: Origin = dialer.settings.hostOverrides.endpoint(for: origin)
            let addresses: [SocketAddress] = try await dialer.permittedAddresses(
                of: endpoint, port: port == origin.port ? endpoint.port : port, paths)
            let resolved: Uptime = .now
            let (quic, firstAnswer): (QUICConnection, Uptime) = try await dialer.tls.connectQUIC(
                toFirstOf: addresses, from: dialer.settings.localAddress?.unmapped, for: origin, protocol: "h3",
                isThirdParty: pool.route.isThirdParty, streamWindow: ReceiveWindow.initialSize)
            let record = ConnectionRecord(
                remoteAddress: quic.remoteAddress.description, localAddress: quic.localAddress?.description,
                started: started,
                resolved: resolved, connected: firstAnswer, secured: .now, tlsVersion: quic.tls.version,
                isTLSResumed: quic.tls.isResumed)
            let session = try HTTP3Session(over: quic, maximumHeaderBytes: dialer.settings.maximumHeaderBytes)
            let connection = HTTP3Connection(session, record: record, pool: pool)
            do {
                try Task.checkCancellation()
                try quic.start(with: session)
                guard connection.state.acceptsRequests else { throw FerryError.refused }
            } catch {
                session.close()
                throw error
            }
            paths.watch(quic)
            return connection
        }

        private init(_ session: HTTP3Session, record: ConnectionRecord, pool: HostPool) {
            self.session = session
            self.record = record
            self.pool = pool
            let health = HealthCheck(idlePingInterval: nil, connectTime: record.connected - record.resolved, now: .now)
            state = MultiplexStateMachine(health: health, expiry: pool.owner.newExpiry(), waitsForSettings: false)
            // QUIC's handshake has told how many streams the server takes.
            state.receivedSettings()
            session.delegate = self
        }

        var isClosed: Bool { state.isClosed }
        var isIdle: Bool { streams.isEmpty }
        var pollableSocket: SocketStream? { nil }
        var maximumStreams: Int { streams.count + session.quic.availableStreams }
        var totalWindow: Int { ReceiveWindow.connectionAllowance }
        /// QUIC takes a body only as fast as it can send it.
        var unsentByteCount: Int { 0 }
        var nextConnectionCheck: Uptime { state.deadline(isBusy: !streams.isEmpty) }

        func open(with exchange: Exchange?) {
            session.quic.observer = self
            timer.handler = { self.timerFired() }
            if let exchange { start(exchange) } else { offerIfThereIsRoom() }
            streamIsReady()
        }

        func start(_ exchange: Exchange) {
            state.requestWasAssigned()
            guard state.acceptsRequests, let id = session.submit(exchange.plan) else {
                drain()
                return resubmit(exchange, from: nil)
            }
            let now: Uptime = .now
            exchange.attach(to: self, isReused: state.isReused, at: now)
            exchange.streamID = id
            let stream = RequestStream(
                exchange: exchange, version: .http3, started: now, bytesReadAtStart: bytesRead, couldBeStale: true)
            streams[id] = stream
            // A file has no slow reader, so its window need not spend round trips on growing.
            if exchange.plan.request.isSavedToDisk {
                session.extendWindow(by: stream.window.openFully(allowance: &windowAllowance), on: id)
            }
            streamDidOpen(for: exchange, at: now)
            scheduleFlush()
            offerIfThereIsRoom()
        }

        func uploadDidAdvance(_ exchange: Exchange) {
            session.resumeBody(on: exchange.streamID)
            scheduleFlush()
        }

        func exchange(_ exchange: Exchange, didHandOver count: Int) {
            guard let stream = streams[exchange.streamID] else { return }
            let before: Int = stream.window.size
            _ = stream.window.didRead(count, allowance: &windowAllowance)
            session.extendWindow(by: count + stream.window.size - before, on: exchange.streamID)
            state.expectTraffic(at: stream.exchange.idleClock.lastActivity)
            scheduleFlush()
        }

        func readerIsWaiting(_ exchange: Exchange) { streams[exchange.streamID]?.window.readerRanDry() }

        func exchangeWasAborted(_ exchange: Exchange, mayDrain: Bool) {
            cancelStream(exchange.streamID)
            scheduleFlush()
        }

        func closeIfIdle() { if streams.isEmpty { close(because: nil) } }

        func drain() {
            state.drain()
            scheduleFlush()
        }

        // MARK: Reading and writing

        func streamIsReady() {
            guard !isClosed else { return }
            now = .now
            let before: Int = bytesRead
            do {
                if try session.quic.read() {
                    state.didRead(at: now)
                    if !streams.isEmpty, bytesRead > before || awaitsRestOfBody { state.expectTraffic(at: now) }
                }
            } catch {
                return close(because: error)
            }
            scheduleFlush()
        }

        /// Whether a reader is waiting for more of a body of known length. False for an event stream or a stalled reader.
        private var awaitsRestOfBody: Bool {
            streams.values.contains { $0.parser.length != nil && $0.exchange.inbox.count == 0 }
        }

        func iterationDidEnd() {
            isFlushScheduled = false
            guard !isClosed else { return }
            now = .now
            do { try session.quic.write() } catch { return close(because: error) }
            if !state.acceptsRequests, streams.isEmpty { return close(because: nil) }
            timer.schedule(at: min(timer.deadline, nextConnectionCheck))
            updatePool()
        }

        // MARK: Ending

        private func timerFired() {
            let now: Uptime = .now
            // Acknowledgements are packets like any other, so an upload that moves is a sign of life by itself.
            switch state.timerFired(
                at: now, isBusy: !streams.isEmpty, delivery: HealthCheck.Delivery(written: 0, acknowledged: 0))
            {
            case .ping:
                session.quic.ping()
                // Under a network policy, only `PathGuard` knows whether the new path may be used.
                if pool.route.networkPolicy.isDefault { _ = session.quic.migrate() }
                guard !isClosed else { return }
            case .evacuate:
                evacuate()
            case .close(let error):
                return close(because: error)
            case nil:
                break
            }
            expireSilentStreams(at: now)
            scheduleFlush()
        }

        /// Resends the requests that are safe to resend, because this connection seems dead.
        private func evacuate() {
            avoidHTTP3()
            for (id, stream) in streams where state.shouldEvacuate(stream.attempt) {
                cancelStream(id)
                end(stream, with: .resend(wasIgnored: false))
            }
            guard !streams.isEmpty, pool.route.mayUpgradeToHTTP3, tcpProbe == nil else { return }
            let probe: Task<Void, Never> = Task.detached { await self.closeIfTCPWorks() }
            tcpProbe = probe
            LoopTimer { probe.cancel() }.schedule(at: Uptime.now.after(Self.tcpProbeTime))
        }

        /// The remaining requests would wait out an outage, as they do on TCP. But if TCP connects, then either UDP is
        /// blocked or the server has lost the connection's state, and waiting is pointless.
        private func closeIfTCPWorks() async {
            defer { tcpProbe = nil }
            let silentSince: Uptime = state.lastRead
            let paths = PathGuard(route: pool.route, monitor: pool.owner.settings.pathMonitor)
            guard let dialled = try? await pool.owner.dialer.dial(pool.route, guardedBy: paths) else { return }
            dialled.stream.close()
            // If an outage has just ended, this gives the next ping time to be answered.
            let check = LoopTimer {
                if self.state.lastRead == silentSince { self.abandon() }
            }
            check.schedule(at: Uptime.now.after(.seconds(1) + (record.connected - record.resolved)))
        }

        private func abandon() {
            for stream in streams.values where !stream.state.isResponseComplete {
                var error: FerryError = stream.failure(
                    because: "the server answers over TCP, but no longer over HTTP/3")
                error.attachments[HTTP3Blocked.self] = HTTP3Blocked()
                stream.exchange.finish(.failure(error))
            }
            close(because: nil)
        }

        /// Sends the origin's next connections over TCP, if the settings allow that.
        func avoidHTTP3() {
            guard !Swift.exchange(&hasFailed, with: true) else { return }
            pool.owner.altSvc.noteFailure(of: pool.route.origin, at: .now)
        }

        private func close(because error: FerryError?) {
            guard !isClosed else { return }
            state.close(because: error)
            timer.cancel()
            tcpProbe?.cancel()
            session.close()
            lastUsedStream = nil
            var open: [Int32: RequestStream] = Swift.exchange(&streams, with: [:])
            // nghttp3 is stricter than Ferry's HTTP/2, and TLS may go better over TCP.
            if pool.route.mayUpgradeToHTTP3, error?.code == .malformedMessage || error?.code == .tlsFailed {
                avoidHTTP3()
                for (id, stream) in open where state.shouldEvacuate(stream.attempt) {
                    open[id] = nil
                    end(stream, with: .resend(wasIgnored: false))
                }
            }
            if error == nil, !hasFailed, state.isReused { pool.owner.altSvc.noteSuccess(of: pool.route.origin) }
            guard let error, session.faultyStream != 0 else { return endAfterClose(open, because: error) }
            if let faulty = open.removeValue(forKey: session.faultyStream) { end(faulty, with: .fail(error)) }
            endAfterClose(
                open,
                because: FerryError(.connectionLost, "Another response on the connection broke the rules of HTTP/3"))
        }
    }
#endif
