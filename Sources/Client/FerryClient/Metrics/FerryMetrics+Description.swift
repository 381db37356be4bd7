import FerryCore

extension FerryMetrics: CustomStringConvertible {
    /// A line for each hop, without secrets.
    public var description: String { hops.map(\.description).joined(separator: "\n") }
}

extension FerryMetrics.Hop: CustomStringConvertible {
    /// The request, its outcome and its timings on one line, without secrets.
    public var description: String {
        let notes: [String?] = [
            status?.description, failure?.printable, version?.description,
            cacheVerdict == .miss ? nil : "cache \(cacheVerdict)", connection?.description,
        ]
        let outcome: String = notes.compactMap(\.self).joined(separator: ", ")
        return "\(request)\(cause == .initial ? "" : " (\(cause))"): \(outcome); \(timings)"
    }
}

extension FerryMetrics.Connection: CustomStringConvertible {
    /// Such as "new connection to 192.0.2.1:443 with TLSv1.3".
    public var description: String {
        let security: String = tlsVersion.map { " with \($0)\(isTLSResumed ? " (resumed)" : "")" } ?? ""
        return "\(isReused ? "reused" : "new") connection to \(remoteAddress.printable)\(security)"
    }
}

extension FerryMetrics.Timings: CustomStringConvertible {
    /// The steps that are known, such as "wait 12.3 ms, receive 0.4 ms, total 12.7 ms".
    public var description: String {
        let steps: KeyValuePairs<String, Duration?> = [
            "queue": queue, "lookup": lookup, "connect": connect, "TLS": tls, "send": send, "wait": wait,
            "receive": receive, "total": total,
        ]
        return steps.compactMap { name, duration in
            duration.map { "\(name) \(($0 / .microseconds(100)).rounded() / 10) ms" }
        }.joined(separator: ", ")
    }
}
