import FerryCore
import FerryReachability
import FerrySockets

/// The connections of one route. It does what its `PoolState` decides.
@LoopActor
final class HostPool {
    /// An exchange's place in the queue.
    @LoopActor
    struct Ticket {
        fileprivate let pool: HostPool
        fileprivate let number: Int
        fileprivate let timer: LoopTimer

        func withdraw() {
            timer.cancel()
            pool.state.withdraw(ticket: number)
            pool.act()
        }
    }

    private struct Member: Equatable {
        let connection: any HTTPConnection

        static func == (left: Member, right: Member) -> Bool { left.connection === right.connection }
    }

    /// How long a request waits on a dial that was started for another request.
    private static let slowDialTime: Duration = .seconds(1)

    let owner: ConnectionPool
    let route: Route
    private var state: PoolState<Exchange, Member>
    private var dials: [Int: (task: Task<Void, Never>, timer: LoopTimer)] = [:]
    /// Used to explain a timeout, which may not belong to any particular dial.
    private var latestGuard: PathGuard?
    private var isActing: Bool = false
    /// When a request last left the queue for a connection.
    private var lastAdvance = Uptime(nanoseconds: 0)
    /// The connections that have proved fit for pipelining. Nil while that is off.
    private var pipelines: [HTTP1Connection]?
    #if FERRY_HTTP3
        private let race: HTTP3Race?
    #endif

    init(route: Route, owner: ConnectionPool) {
        self.route = route
        self.owner = owner
        state = PoolState(
            limit: owner.settings.maximumConnectionsPerHost, isMultiplexed: route.isMultiplexed, now: .now)
        pipelines = owner.settings.maximumPipelineDepth > 1 ? [] : nil
        #if FERRY_HTTP3
            race = route.mayUpgradeToHTTP3 ? HTTP3Race() : nil
        #endif
    }

    func submit(_ exchange: Exchange) {
        #if FERRY_HTTP3
            race?.upgradeIfOffered(in: self)
        #endif
        guard let member = state.takeAvailable() else { return enqueue(exchange, place: .last) }
        member.connection.start(exchange)
    }

    /// Gives an exchange that has left its connection another attempt, ahead of the queue.
    func resubmit(_ exchange: Exchange, needsNewConnection: Bool) {
        // Look the pool up again, because a draining connection may outlive its route's entry.
        owner.pool(for: route).enqueue(exchange, place: needsNewConnection ? .newConnection : .first)
    }

    /// Takes back the requests that were pipelined on a connection.
    func resubmit(inOrder exchanges: [Exchange]) {
        let pool: HostPool = owner.pool(for: route)
        // Queue them all before starting any, to keep their order.
        let wasActing: Bool = pool.isActing
        pool.isActing = true
        for exchange in exchanges.reversed() {
            exchange.detach(wasIgnored: false)
            pool.enqueue(exchange, place: .first)
        }
        pool.isActing = wasActing
        pool.act()
    }

    func offer(_ connection: any HTTPConnection) {
        state.offer(Member(connection: connection))
        act()
    }

    func didSettle(_ connection: any HTTPConnection) {
        state.didSettle(Member(connection: connection))
        act()
    }

    /// Call it once for each connection.
    func retire(_ connection: any HTTPConnection) {
        state.retire(Member(connection: connection), now: .now)
        pipelines?.removeAll { $0 === connection }
        #if FERRY_HTTP3
            race?.connectionDidRetire(connection)
        #endif
        owner.connectionDidRetire()
        act()
    }

    /// Ends the requests that wait for a connection, as a failed dial does.
    func failWaiters(with error: FerryError) {
        while let exchange = state.takeFirst(where: { _ in true }) {
            exchange.ticket.take()?.timer.cancel()
            exchange.finish(.failure(error))
        }
    }

    private func enqueue(_ exchange: Exchange, place: PoolState<Exchange, Member>.Place) {
        let timer = LoopTimer()
        exchange.ticket = Ticket(pool: self, number: state.enqueue(exchange, place: place), timer: timer)
        let (arrival, timeouts): (Uptime, FerryTimeouts) = (.now, exchange.plan.request.timeouts)
        timer.handler = { self.checkTimeouts(of: exchange, waitingSince: arrival) }
        timer.schedule(
            at: min(
                arrival.after(timeouts.connect), arrival.after(timeouts.idle), arrival.after(timeouts.connectionWait)))
        act()
    }

    /// A queued request's connect timeout runs while the route has no established connection, and during its own dial.
    /// Its idle timeout runs while it is behind other requests and the queue does not move.
    private func checkTimeouts(of exchange: Exchange, waitingSince arrival: Uptime) {

        guard let ticket = exchange.ticket else { return }
        let (now, timeouts): (Uptime, FerryTimeouts) = (.now, exchange.plan.request.timeouts)
        let connectDeadline: Uptime = max(arrival, state.unconnectedSince ?? now).after(timeouts.connect)
        let stalledSince: Uptime = state.isQueued(ticket: ticket.number) ? max(arrival, lastAdvance) : now
        let queueDeadline: Uptime = stalledSince.after(timeouts.idle.map { max($0, .milliseconds(1)) })
        if connectDeadline <= now {
            exchange.failedDialSurvey = latestGuard?.survey
            return exchange.abort(with: timeout(after: timeouts.connect ?? .zero))
        }
        if queueDeadline <= now { return exchange.abort(with: queueTimeout(after: timeouts.idle ?? .zero)) }
        let waitDeadline: Uptime = arrival.after(timeouts.connectionWait)
        if waitDeadline <= now {
            let limit: Duration = timeouts.connectionWait ?? .zero
            return exchange.abort(
                with: state.isQueued(ticket: ticket.number) ? queueTimeout(after: limit) : timeout(after: limit))
        }
        ticket.timer.schedule(at: min(connectDeadline, queueDeadline, waitDeadline))
    }

    private func queueTimeout(after limit: Duration) -> FerryError {
        let maximum: Int = owner.settings.maximumConnectionsPerHost
        let reason: String =
            if state.connectionCount >= maximum {
                "all \(maximum) are busy. Raise maximumConnectionsPerHost, or keep fewer responses open"
            } else if !DescriptorBudget.allowsDial(beside: state.connectionCount) {
                "all are busy, and the limit on open files (ulimit -n) allows fewer than maximumConnectionsPerHost"
            } else {
                "all are busy, and the server has not accepted another"
            }
        return FerryError(
            .idleTimedOut, "No connection to \(route.origin.authority) became free in \(limit.spelledOut): \(reason)")
    }

    private func timeout(after limit: Duration) -> FerryError {
        let message: String = "No connection to \(route.origin.authority) was made in \(limit.spelledOut)"
        return FerryError(.connectTimedOut, message)
    }

    func act() {
        // An action can cause events that call back in here.
        guard !isActing else { return }
        isActing = true
        while let action = state.nextAction(isAffordable: isAffordable) {
            switch action {
            case .run(let exchange, let member):
                lastAdvance = .now
                exchange.ticket.take()?.timer.cancel()
                member.connection.start(exchange)
            case .dial(let id, let exchange):
                dial(id: id, limit: exchange.plan.request.timeouts.connect)
            case .cancelDial(let id):
                _ = endDial(id: id)
            }
        }
        if pipelines != nil { fillPipelines() }
        isActing = false
        guard state.isEmpty else { return }
        owner.remove(self, for: route)
        #if FERRY_HTTP3
            race?.endAttempt()
        #endif
    }

    private func isAffordable(dialBeside count: Int) -> Bool {
        if DescriptorBudget.allowsDial(beside: count) { return true }
        DescriptorBudget.retry(self)
        return false
    }

    // MARK: Pipelining

    /// Returns false if pipelining is off.
    func enlistForPipelining(_ connection: HTTP1Connection) -> Bool { pipelines?.append(connection) != nil }

    func pipelineHasRoom() { act() }

    /// Turns pipelining off until the route has no connections and no queued requests.
    func stopPipelining() { pipelines = nil }

    /// Pipelines the requests that cannot get a connection, choosing the shortest pipelines first.
    private func fillPipelines() {
        while let connection = pipelines?.min(by: { $0.pipelineLength ?? .max < $1.pipelineLength ?? .max }),
            connection.pipelineLength ?? .max < owner.settings.maximumPipelineDepth,
            let exchange = state.takeFirst(where: { $0.plan.mayBePipelined })
        {
            lastAdvance = .now
            exchange.ticket.take()?.timer.cancel()
            connection.pipeline(exchange)
        }
    }

    // MARK: Dialling

    private func dial(id: Int, limit: Duration?) {
        let task: Task<Void, Never> = Task.detached { await self.runDial(id: id) }
        let deadline: Uptime = Uptime.now.after(limit)
        let timer = LoopTimer { self.checkDial(id: id, deadline: deadline, limit: limit ?? .zero) }
        timer.schedule(at: min(deadline, Uptime.now.after(Self.slowDialTime)))
        dials[id] = (task, timer)
        DescriptorBudget.used += 1
    }

    private func checkDial(id: Int, deadline: Uptime, limit: Duration) {
        guard Uptime.now < deadline else {
            return dialFailed(id: id, error: timeout(after: limit), timedOut: true, survey: latestGuard?.survey)
        }
        dials[id]?.timer.schedule(at: deadline)
        state.dialIsSlow(id: id)
        act()
    }

    private func runDial(id: Int) async {
        let paths = PathGuard(route: route, monitor: owner.settings.pathMonitor)
        latestGuard = paths
        do {
            #if FERRY_HTTP3
                if route.protocols == .http3 { return try await dialHTTP3(port: route.origin.port, guardedBy: paths) }
                try await race?.giveHeadStart(in: self)
            #endif
            adopt(try await owner.dialer.dial(route, guardedBy: paths), fromDial: id, guardedBy: paths)
        } catch {
            #if FERRY_HTTP3
                if FerryError.Code.cannotConnect ~= error { await race?.waitForLateAnswer() }
            #endif
            // The waiter of a cancelled dial may have a new one by now, under the same id.
            if !Task.isCancelled { dialFailed(id: id, error: error, timedOut: false, survey: paths.survey) }
        }
    }

    #if FERRY_HTTP3
        /// Makes an HTTP/3 connection, which takes over from the dials and the connections over TCP.
        func dialHTTP3(port: Int, guardedBy paths: PathGuard) async throws {
            let connection: HTTP3Connection = try await .dial(for: self, port: port, guardedBy: paths)
            state.adoptMultiplexed()
            lastAdvance = .now
            paths.attach(connection)
            owner.connectionDidOpen(connection)
            race?.connectionDidOpen(connection)
            connection.open(with: nil)
            act()
        }
    #endif

    /// Returns false if the dial had already ended.
    private func endDial(id: Int) -> Bool {
        guard let dial = dials.removeValue(forKey: id) else { return false }
        DescriptorBudget.used -= 1
        dial.timer.cancel()
        dial.task.cancel()
        return true
    }

    private func adopt(_ dialled: Dialer.Dialled, fromDial id: Int, guardedBy paths: PathGuard) {
        guard !Task.isCancelled else { return dialled.stream.close() }
        let connection: any HTTPConnection
        do {
            connection =
                dialled.isHTTP2 ? try HTTP2Connection(dialled, pool: self) : HTTP1Connection(dialled, pool: self)
        } catch {
            dialled.stream.close()
            return dialFailed(id: id, error: error, timedOut: false)
        }
        _ = endDial(id: id)
        let first: Exchange? = state.dialSucceeded(
            id: id, with: Member(connection: connection), isMultiplexed: dialled.isHTTP2)
        first?.ticket.take()?.timer.cancel()
        lastAdvance = .now
        paths.attach(connection)
        owner.connectionDidOpen(connection)
        #if FERRY_HTTP3
            race?.connectionDidOpen(connection)
        #endif
        connection.open(with: first)
        act()
    }

    private func dialFailed(id: Int, error: any Error, timedOut: Bool, survey: PathSurvey? = nil) {
        guard endDial(id: id) else { return }
        for exchange in state.dialFailed(id: id, timedOut: timedOut) {
            exchange.failedDialSurvey = survey
            exchange.ticket.take()?.timer.cancel()
            exchange.finish(.failure(error))
        }
        act()
    }
}
