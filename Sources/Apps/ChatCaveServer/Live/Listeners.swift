import FerryServer

/// Open streams, indexed by chatter, so that leaving or signing out does not scan other chatters' streams.
struct Listeners: Sendable {
    struct Listener: Sendable {
        let writer: any ResponseWriter
        let caller: Caller
    }

    private(set) var byChatter: [Int: [ObjectIdentifier: Listener]] = [:]

    var isEmpty: Bool { byChatter.isEmpty }

    mutating func add(_ listener: Listener) {
        byChatter[listener.caller.chatter.id, default: [:]][ObjectIdentifier(listener.writer)] = listener
    }

    mutating func remove(_ writer: any ResponseWriter, of chatter: Int) {
        byChatter[chatter]?[ObjectIdentifier(writer)] = nil
        if byChatter[chatter]?.isEmpty == true { byChatter[chatter] = nil }
    }

    /// Ends the streams whose caller satisfies `isOver`. Checks only the streams of `chatter`, or all if it is nil.
    mutating func dismiss(_ chatter: Int? = nil, in delivery: inout Delivery, where isOver: (Caller) -> Bool) {
        for chatter in chatter.map({ [$0] }) ?? Array(byChatter.keys) {
            guard let streams = byChatter[chatter]?.values.filter({ isOver($0.caller) }) else { continue }
            for listener in streams {
                remove(listener.writer, of: chatter)
                delivery.end(listener.writer)
            }
        }
    }
}
