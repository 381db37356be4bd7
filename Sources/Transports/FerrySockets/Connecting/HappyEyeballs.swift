import FerryCore
import Glibc

/// Schedules connection attempts to a host's addresses (Happy Eyeballs, RFC 8305). IPv6 and IPv4 alternate, and each
/// attempt gets a head start and keeps running when the next begins.
package struct HappyEyeballs {
    package enum Step: Equatable {
        case attempt(SocketAddress)
        case wait(until: Uptime)
        case giveUp
    }

    static let headStart: Duration = .milliseconds(250)

    private var untried: ArraySlice<SocketAddress>
    private var running: Int = 0
    private var nextStart = Uptime(nanoseconds: 0)

    /// The most informative failure so far.
    package private(set) var failure: FerryError?

    package init(addresses: [SocketAddress]) {
        var seen: Set<SocketAddress> = []
        let distinct: [SocketAddress] = addresses.filter { seen.insert($0).inserted }
        let preferred: [SocketAddress] = distinct.filter { $0.isIPv6 == distinct[0].isIPv6 }
        let others: [SocketAddress] = distinct.filter { $0.isIPv6 != distinct[0].isIPv6 }
        let pairs: Int = min(preferred.count, others.count)
        untried = zip(preferred, others).flatMap { [$0, $1] } + preferred[pairs...] + others[pairs...]
    }

    package mutating func next(at now: Uptime) -> Step {
        guard let address = untried.first else { return running > 0 ? .wait(until: .never) : .giveUp }
        guard now >= nextStart else { return .wait(until: nextStart) }
        untried.removeFirst()
        running += 1
        nextStart = now.after(Self.headStart)
        return .attempt(address)
    }

    package mutating func attemptFailed(_ error: FerryError) {
        running -= 1
        nextStart = Uptime(nanoseconds: 0)
        // A family that this machine lacks says nothing about the server.
        let saysLittle: Bool = [ENETUNREACH, EAFNOSUPPORT, EADDRNOTAVAIL].contains(error.errno)
        if failure == nil || !saysLittle { failure = error }
    }
}

extension SocketAddress {
    fileprivate var isIPv6: Bool { if case .ip(let address, _) = self { address.isIPv6 } else { false } }
}
