import FerryCore

/// Decides when a silent HTTP/2 or HTTP/3 connection is sent a PING, and what to do when that goes unanswered. It does no I/O.
package struct HealthCheck {
    package enum Action: Equatable {
        case ping
        /// Send new requests elsewhere.
        case drain
        /// Also move the open requests that are safe to send again.
        case evacuate
        /// Close the connection, which also fails the requests that have no idle timeout.
        case close
    }

    /// How much has been written to the connection, and how much of that the peer's TCP has acknowledged.
    package struct Delivery {
        let written: Int
        let acknowledged: Int

        package init(written: Int, acknowledged: Int) {
            self.written = written
            self.acknowledged = acknowledged
        }
    }

    private struct Ping {
        var waitingSince: Uptime
        /// What was written before the PING, which has to arrive first.
        var backlog: Delivery
        var verdict: Action?
    }

    private static let silenceAfterRequest: Duration = .seconds(1)
    /// For a long poll or an event stream. Some servers close a connection that pings them often.
    private static let silenceWhileBusy: Duration = .seconds(15)
    /// Resending costs more than opening a connection, so wait longer in case the server has only stalled.
    private static let evacuationDelay: Duration = .seconds(3)

    private static let closeDelay: Duration = .seconds(60)

    private let silenceWhileIdle: Duration?
    private let pingTimeout: Duration
    private var lastHeard: Uptime
    /// When the oldest request since the last successful read was sent.
    private var unansweredSince: Uptime = .never
    private var ping: Ping?

    /// - Parameter connectTime: How long connecting took, which shows a link that needs longer to answer.
    package init(idlePingInterval: Duration?, connectTime: Duration, now: Uptime) {
        silenceWhileIdle = idlePingInterval
        pingTimeout = max(.seconds(2), connectTime * 2)
        lastHeard = now
    }

    package mutating func noteRequest(at now: Uptime) { unansweredSince = min(unansweredSince, now) }

    /// Any frame shows that the connection works, and not only the PING's own answer.
    package mutating func noteRead(at now: Uptime) {
        lastHeard = now
        unansweredSince = .never
        ping = nil
    }

    /// When ``check(at:isBusy:delivery:)`` is next due.
    package func deadline(isBusy: Bool) -> Uptime {
        guard let ping else {
            let routine: Uptime = lastHeard.after(isBusy ? Self.silenceWhileBusy : silenceWhileIdle)
            return min(routine, unansweredSince.after(Self.silenceAfterRequest))
        }
        let delay: Duration =
            ping.verdict == nil ? .zero : ping.verdict == .drain ? Self.evacuationDelay : Self.closeDelay
        return ping.waitingSince.after(pingTimeout + delay)
    }

    package mutating func check(at now: Uptime, isBusy: Bool, delivery: @autoclosure () -> Delivery) -> Action? {
        guard deadline(isBusy: isBusy) <= now else { return nil }
        let delivery: Delivery = delivery()
        guard let sent = ping else {
            ping = Ping(waitingSince: now, backlog: delivery)
            return .ping
        }
        // On a slow link the PING may still be behind an upload.
        if sent.backlog.acknowledged < min(sent.backlog.written, delivery.acknowledged) {
            ping?.waitingSince = now
            ping?.backlog = Delivery(written: sent.backlog.written, acknowledged: delivery.acknowledged)
            return nil
        }
        ping?.verdict = sent.verdict == nil ? .drain : sent.verdict == .drain ? .evacuate : .close
        return ping?.verdict
    }
}
