import FerryCore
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

    let owner: ConnectionPool
    let route: Route
    private var state: PoolState<Exchange, Member>
    private var dials: [Int: (task: Task<Void, Never>, timer: LoopTimer)] = [:]
    private var isActing: Bool = false

    init(route: Route, owner: ConnectionPool) {
        (self.route, self.owner) = (route, owner)
        state = PoolState(
            limit: owner.settings.maximumConnectionsPerHost, isMultiplexed: route.isMultiplexed, now: .now)
    }

    func submit(_ exchange: Exchange) {
        guard let member = state.takeAvailable() else { return enqueue(exchange, place: .last) }
        member.connection.start(exchange)
    }

    /// Gives an exchange that has left its connection another attempt, ahead of the queue.
    func resubmit(_ exchange: Exchange, needsNewConnection: Bool) {
        // A connection that is draining may outlive its route's entry.
        owner.pool(for: route).enqueue(exchange, place: needsNewConnection ? .newConnection : .first)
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
        owner.connectionDidRetire()
        act()
    }

    private func enqueue(_ exchange: Exchange, place: PoolState<Exchange, Member>.Place) {
        let timer: LoopTimer = LoopTimer()
        exchange.ticket = Ticket(pool: self, number: state.enqueue(exchange, place: place), timer: timer)
        if let limit = exchange.plan.request.timeouts.connect {
            let arrival: Uptime = .now
            timer.handler = { self.checkConnectTimeout(of: exchange, waitingSince: arrival, limit: limit) }
            timer.schedule(at: arrival.after(limit))
        }
        act()
    }

    /// A waiter's connect timeout runs while the route has no settled connection, and during a dial of its own.
    private func checkConnectTimeout(of exchange: Exchange, waitingSince arrival: Uptime, limit: Duration) {
        let now: Uptime = .now
        let deadline: Uptime = max(arrival, state.unconnectedSince ?? now).after(limit)
        guard deadline > now else { return exchange.abort(with: timeout(after: limit)) }
        exchange.ticket?.timer.schedule(at: deadline)
    }

    private func timeout(after limit: Duration) -> FerryError {
        FerryError(.connectTimedOut, "No connection to \(route.origin.authority) was made in \(limit.spelledOut)")
    }

    private func act() {
        // An action can cause events that call back in here.
        guard !isActing else { return }
        isActing = true
        while let action = state.nextAction() {
            switch action {
            case .run(let exchange, let member):
                exchange.ticket.take()?.timer.cancel()
                member.connection.start(exchange)
            case .dial(let id, let exchange):
                dial(id: id, limit: exchange.plan.request.timeouts.connect)
            case .cancelDial(let id):
                _ = endDial(id: id)
            }
        }
        isActing = false
        if state.isEmpty { owner.remove(self, for: route) }
    }

    // MARK: Dialling

    private func dial(id: Int, limit: Duration?) {
        let task: Task<Void, Never> = Task.detached { await self.runDial(id: id) }
        let timer: LoopTimer = LoopTimer {
            self.dialFailed(id: id, error: self.timeout(after: limit ?? .zero), timedOut: true)
        }
        timer.schedule(at: Uptime.now.after(limit))
        dials[id] = (task, timer)
    }

    private func runDial(id: Int) async {
        do {
            adopt(try await owner.dialer.dial(route), fromDial: id)
        } catch {
            dialFailed(id: id, error: error, timedOut: false)
        }
    }

    /// Returns false if it had ended already.
    private func endDial(id: Int) -> Bool {
        guard let dial = dials.removeValue(forKey: id) else { return false }
        dial.timer.cancel()
        dial.task.cancel()
        return true
    }

    private func adopt(_ dialled: Dialer.Dialled, fromDial id: Int) {
        guard dials[id] != nil else { return dialled.stream.close() }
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
        owner.connectionDidOpen(connection)
        connection.open(with: first)
        act()
    }

    private func dialFailed(id: Int, error: any Error, timedOut: Bool) {
        guard endDial(id: id) else { return }
        for exchange in state.dialFailed(id: id, timedOut: timedOut) {
            exchange.ticket.take()?.timer.cancel()
            exchange.finish(.failure(error))
        }
        act()
    }
}
