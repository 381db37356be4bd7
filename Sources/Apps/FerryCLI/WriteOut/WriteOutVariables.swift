import Ferry
import FoundationEssentials

/// The values of `--write-out`'s variables for one URL, under curl's names and in its formats.
struct WriteOutVariables {
    private enum Value {
        case text(String?)
        case number(Int64)
        /// It has three digits, except in JSON.
        case status(Int)
        case time(Duration)

        static func count(_ count: Int) -> Value { .number(Int64(count)) }

        var plain: String {
            switch self {
            case .text(let text): return text?.terminalSafe ?? ""
            case .number(let number): return "\(number)"
            case .status(let code): return code.padded(3)
            case .time(let duration):
                let microseconds = Int(max(duration, .zero) / .microseconds(1))
                return "\(microseconds / 1_000_000).\((microseconds % 1_000_000).padded(6))"
            }
        }

        var json: String {
            switch self {
            case .text(let text): text.flatMap { try? $0.jsonLine() } ?? "null"
            case .status(let code): "\(code)"
            case .number, .time: plain
            }
        }
    }

    let headers: FerryHeaders
    private var values: [String: Value] = [:]

    init(_ facts: TransferLog.Facts, failure: Failure?, verifiesServer: Bool) {
        let all: [FerryMetrics.Hop] = FerryMetrics(facts.load?.hopLog ?? HopLog()).hops
        // Only the last attempt counts.
        let hops = Array(all[(all.lastIndex { $0.cause == .retry } ?? 0)...])
        let answered: FerryMetrics.Hop? = hops.last { $0.status != nil }
        let request: FerryRequest? = hops.last?.request ?? facts.load?.currentRequest
        let status: FerryStatus? = facts.response?.status ?? answered?.status
        let typed: URL? = try? URL(typed: facts.address)
        let url: URL? = request?.url ?? typed
        headers = answered?.responseHeaders ?? FerryHeaders()

        let versions: [FerryHTTPVersion?: String] = [.http10: "1", .http11: "1.1", .http2: "2", .http3: "3"]
        let location: String? = (300..<400).contains(hops.last?.status?.code ?? 0) ? headers["location"] : nil
        values = [
            "content_type": .text(headers["content-type"]),
            "errormsg": .text(failure?.line),
            "exitcode": .number(Int64(failure?.status.rawValue ?? 0)),
            "filename_effective": .text(facts.path),
            "http_code": .status(status?.code ?? 0),
            "response_code": .status(status?.code ?? 0),
            "http_version": .text(versions[answered?.version] ?? "0"),
            "method": .text(request?.method.rawValue ?? "GET"),
            "num_connects": .count(hops.count { $0.connection?.isReused == false }),
            "num_headers": .count(headers.count),
            "num_redirects": .count(hops.count { $0.cause == .redirect }),
            "num_retries": .count(max(facts.retryCount, all.count { $0.cause == .retry })),
            "redirect_url": .text(location.flatMap { URL(lenient: $0.utf8, relativeTo: url)?.spelling }),
            "referer": .text(request?.headers["referer"]),
            "scheme": .text(answered == nil ? nil : url?.scheme?.lowercased()),
            "url": .text(Self.withoutUser(facts.address)),
            "url_effective": .text(Self.withoutUser(url.map(Self.text) ?? facts.address)),
            "urlnum": .count(facts.index),
        ]
        addParts(of: typed, as: "url")
        addParts(of: url, as: "urle")
        add(hops.last?.connection, failure: failure, isVerified: verifiesServer)
        let total: Duration = addTimes(of: hops, orElapsed: .now - facts.started)
        addSizes(of: hops, progress: facts.load?.progress ?? FerryProgress(), in: total)
    }

    /// Nil for a name that is not known.
    subscript(name: String) -> String? {
        switch name {
        case "json":
            let members: [String] = values.sorted { $0.key < $1.key }.map { "\"\($0.key)\":\($0.value.json)" }
            return "{\(members.joined(separator: ","))}"
        case "header_json":
            var seen: Set<String> = []
            let names: [String] = headers.map { $0.name.lowercased() }.filter { seen.insert($0).inserted }
            let members: [String] = names.map { name in
                let list: String = headers.values(for: name).map { Value.text($0).json }.joined(separator: ",")
                return "\(Value.text(name).json):[\(list)]"
            }
            return "{\(members.joined(separator: ",\n"))\n}"
        default:
            return values[name.lowercased()]?.plain
        }
    }

    private static func text(of url: URL) -> String {
        url.path().isEmpty
            ? (try? RequestTarget(url: url).url?.spelling) ?? url.spelling : url.spelling
    }

    /// Keeps `%{json}` from adding a password to a log.
    private static func withoutUser(_ url: String) -> String {
        url.replacing(/^([A-Za-z][A-Za-z0-9+.-]*:\/+)?[^\/?#]*@/) { $0.1 ?? "" }
    }

    private mutating func addParts(of url: URL?, as prefix: String) {
        let target: RequestTarget? = url.flatMap { try? RequestTarget(url: $0) }
        values[prefix + ".scheme"] = .text(target?.origin.scheme)
        values[prefix + ".host"] = .text(target?.origin.bracketedHost)
        values[prefix + ".port"] = .text(target?.origin.port.description)
        values[prefix + ".path"] = .text(target.map { String($0.path) })
        values[prefix + ".query"] = .text(url?.query(percentEncoded: true))
        values[prefix + ".fragment"] = .text(url?.fragment(percentEncoded: true))
    }

    private mutating func add(_ connection: FerryMetrics.Connection?, failure: Failure?, isVerified: Bool) {
        for (side, address) in [("remote", connection?.remoteAddress), ("local", connection?.localAddress)] {
            let parts = address?.wholeMatch(of: /\[?(.*?)\]?:(\d+)/)
            values[side + "_ip"] = .text(String(parts?.1 ?? ""))
            values[side + "_port"] = .number(parts.flatMap { Int64($0.2) } ?? 0)
        }
        values["proxy_used"] = .count(connection?.isProxy == true ? 1 : 0)
        // 1 is OpenSSL's number for an unspecified fault.
        let isUnverified: Bool = failure?.status == .certificate || (connection?.tlsVersion != nil && !isVerified)
        values["ssl_verify_result"] = .count(isUnverified ? 1 : 0)
    }

    /// Each time runs from the start of the first hop to a step of the last, and is zero for a step that was not
    /// taken. Returns the total.
    private mutating func addTimes(of hops: [FerryMetrics.Hop], orElapsed elapsed: Duration) -> Duration {
        let timings: FerryMetrics.Timings? = hops.last?.timings
        let start: Duration = (timings?.start ?? .zero) - (hops.first?.timings.start ?? .zero)
        let steps: KeyValuePairs<String, Duration?> = [
            "namelookup": timings?.lookup, "connect": timings?.connect, "appconnect": timings?.tls,
            "pretransfer": timings?.queue, "posttransfer": timings?.send, "starttransfer": timings?.wait,
        ]
        var mark: Duration = start
        for (name, step) in steps {
            mark += step ?? .zero
            values["time_" + name] = .time(step == nil ? .zero : mark)
        }
        // The last hop ends when its bytes have come, which can be long before they have been paced and written.
        let total: Duration = max(start + (timings?.total ?? .zero), elapsed - (hops.first?.timings.start ?? .zero))
        values["time_queue"] = .time(timings?.queue ?? .zero)
        values["time_redirect"] = .time(hops.contains { $0.cause == .redirect } ? start : .zero)
        values["time_total"] = .time(total)
        return total
    }

    private mutating func addSizes(of hops: [FerryMetrics.Hop], progress: FerryProgress, in total: Duration) {
        for (direction, bytes) in [("download", progress.bytesReceived), ("upload", progress.bytesSent)] {
            values["size_" + direction] = .number(bytes)
            values["speed_" + direction] = .number(Int64(min(Double(bytes) / max(total / .seconds(1), 1e-6), 1e18)))
        }

        // Heads are measured as HTTP/1.1 would write them.
        func size(of line: String, _ headers: FerryHeaders) -> Int {
            headers.reduce(line.utf8.count + 4) { $0 + $1.name.utf8.count + $1.value.utf8.count + 4 }
        }
        var received: Int = 0
        var sent = Int(progress.bytesSent)
        for hop in hops {
            guard let status = hop.status, let target = try? RequestTarget(url: hop.request.url) else { continue }
            received += size(of: status.line(in: hop.version), hop.responseHeaders)
            var headers: FerryHeaders = hop.request.headers
            headers["Host"] = headers["host"] ?? target.origin.authority
            headers["Content-Length"] = hop.request.body == nil ? nil : "\(progress.bytesSent)"
            sent += size(of: "\(hop.request.method) \(target.pathAndQuery) HTTP/1.1", headers)
        }
        values["size_header"] = .count(received)
        values["size_request"] = .count(sent)
    }
}
