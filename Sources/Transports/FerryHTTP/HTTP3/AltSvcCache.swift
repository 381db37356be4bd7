#if FERRY_HTTP3
    import FerryCore

    /// Remembers which origins offer HTTP/3 (RFC 7838), and with which it has failed. It does no I/O.
    struct AltSvcCache {
        private struct Offer {
            /// The field that it came from. Most responses repeat it, and it is not parsed again.
            let field: String
            let port: Int
            let lifetime: Duration
            var expiry: Uptime = .never
        }

        private static let maximumOrigins: Int = 1024
        private static let defaultLifetime: Int64 = 86400
        private static let firstBackoff: Duration = .seconds(300)
        private static let maximumDoublings: Int = 8

        private var offers: [Origin: Offer] = [:]
        private var failures: [Origin: (count: Int, until: Uptime)] = [:]

        /// Takes note of a response's `Alt-Svc`, which replaces what the origin offered before.
        mutating func note(_ headers: FerryHeaders, in version: FerryHTTPVersion, from origin: Origin, at now: Uptime) {
            guard let field = headers["alt-svc"] else { return }
            // A server that lets these into HTTP/2 does so in HTTP/3 too, where nghttp3 refuses the response.
            guard version != .http2 || !headers.hasConnectionField else {
                offers[origin] = nil
                return
            }
            var offer: Offer? =
                offers[origin].flatMap { $0.field == field ? $0 : nil } ?? Self.offer(in: field, from: origin)
            let age: Int64 = headers["age"]?.withBytes { $0.decimalValue } ?? 0
            let expiry: Uptime = now.after(offer.map { $0.lifetime - .seconds(age) })
            offer?.expiry = expiry
            if offer != nil { Self.makeRoom(for: origin, in: &offers) }
            offers[origin] = offer
        }

        /// The UDP port to try; nil if HTTP/3 is neither offered nor assumed, or has failed lately.
        func port(for origin: Origin, isAssumed: Bool, at now: @autoclosure () -> Uptime) -> Int? {
            guard isAssumed || !offers.isEmpty else { return nil }
            let now: Uptime = now()
            if let failure = failures[origin], now < failure.until { return nil }
            if let offer = offers[origin], now < offer.expiry { return offer.port }
            return isAssumed ? origin.port : nil
        }

        /// Keeps the origin on TCP for a time that doubles with each failure in a row.
        mutating func noteFailure(of origin: Origin, at now: Uptime) {
            let count: Int = failures[origin]?.count ?? 0
            Self.makeRoom(for: origin, in: &failures)
            failures[origin] = (count + 1, now.after(Self.firstBackoff * (1 << min(count, Self.maximumDoublings))))
        }

        /// Takes back the latest failure only, since an origin that connects may still fail as it did before.
        mutating func withdrawFailure(of origin: Origin) {
            failures[origin] = failures[origin].flatMap { $0.count > 1 ? ($0.count - 1, Uptime(nanoseconds: 0)) : nil }
        }

        mutating func noteSuccess(of origin: Origin) { failures[origin] = nil }

        private static func makeRoom<Value>(for origin: Origin, in table: inout [Origin: Value]) {
            if table.count >= maximumOrigins, table[origin] == nil { table.remove(at: table.startIndex) }
        }

        /// The first `h3` alternative on the origin's own host. One on another host is ignored, so that a response cannot
        /// direct packets there.
        private static func offer(in field: String, from origin: Origin) -> Offer? {
            for alternative in field.lowercased().split(separator: ",") {
                let parts: [[Substring]] = alternative.filter { !$0.isWhitespace && $0 != "\"" }.split(separator: ";")
                    .map { $0.split(separator: "=") }
                guard let service = parts.first, service.count == 2, service[0] == "h3",
                    let colon = service[1].lastIndex(of: ":"),
                    ["", origin.bracketedHost].contains(String(service[1][..<colon])),
                    let port = UInt16(service[1][colon...].dropFirst()), port > 0
                else { continue }
                let stated: Substring? = parts.dropFirst().first { $0.count == 2 && $0[0] == "ma" }?[1]
                let seconds: Int64 = stated.flatMap { String($0).withBytes { $0.decimalValue } } ?? defaultLifetime
                return Offer(field: field, port: Int(port), lifetime: .seconds(seconds))
            }
            return nil
        }
    }
#endif
