import Ferry
import FerryDiscovery
import FerrySockets
import FoundationEssentials

extension Command {
    static var net: Command {
        Command(
            name: "net", summary: "Show the network path, or the path to one host", operands: ["[URL]"],
            details: [
                """
                It reads the kernel's routes and sends nothing, except to look up the URL's host, and for --portal. \
                If there is no route to the URL, it exits with 7. FERRY_METERED lists the interfaces that are \
                metered.
                """
            ],
            examples: ["ferry net", "ferry net --watch --json", "ferry net https://example.com/"],
            flagGroups: [FlagGroup("Path", [.json, Net.watch, Net.portal, Net.expect])],
            action: { try await Net(arguments: $0).run() })
    }
}

/// One run of `ferry net`.
private struct Net {
    static let watch = Flag("watch", "w", help: "Print the path now and at each change")
    static let portal = Flag("portal", help: "Load URL, which must answer 204, to detect a captive portal")
    static let expect = Flag(
        "expect", value: .text("TEXT"), help: "With --portal, expect a body that starts with TEXT")

    let arguments: Arguments
    let monitor = FerrySystemPathMonitor()
    let resolver = FerryBonjourResolver()

    func run() async throws {
        let url: URL? = try arguments.operands.first.map { try URL(typed: $0) }
        let host: String? = try url.map { try RequestTarget(url: $0).origin.host }
        if arguments[Self.portal], url == nil || arguments[Self.watch] {
            throw Failure.usage("--portal takes a URL, and not --watch", advice: "See 'ferry net --help'")
        }
        if arguments.value(Self.expect) != nil, !arguments[Self.portal] {
            throw Failure.usage("--expect has no effect alone", advice: "Add --portal")
        }
        if arguments[Self.watch] { return try await follow(host) }
        guard let url, let host else { return try show(PathReport(try await monitor.path())) }

        let path: FerryNetworkPath = try await monitor.path(toHost: host, resolver: resolver)
        var report = PathReport(path)
        if path.isReachable, arguments[Self.portal] {
            var configuration = FerrySession.Configuration()
            configuration.resolver = resolver
            let found: FerryCaptivePortal? = try await FerrySession(configuration: configuration).captivePortal(
                checking: url, expecting: arguments.value(Self.expect))
            report.captivePortal = found != nil
            report.signInURL = found?.signInURL?.absoluteString
        }
        try show(report)
        if report.captivePortal == true {
            throw Failure("A captive portal answered", advice: "Sign in with a browser", status: .cannotConnect)
        }
        guard path.isReachable else {
            throw Failure("No network leads to \(host)", advice: "See 'ferry net'", status: .cannotConnect)
        }
    }

    private func follow(_ host: String?) async throws {
        guard let host else {
            for await path in monitor.paths() { try show(PathReport(path)) }
            return try requireInterruption()
        }
        var last: FerryNetworkPath?
        while !Task.isCancelled {
            var addresses: [FerryIPAddress?] = []
            // A name that cannot be found has no path, until the network changes.
            let network: FerryNetworkPath? = try? await monitor.path()
            for address in (try? await resolver.resolve(host)) ?? [] { addresses.append(address) }
            guard let survey = try? await PathSurvey(of: addresses + [nil], by: monitor) else {
                return try requireInterruption()
            }
            guard survey.paths.last == network else { continue }
            let path: FerryNetworkPath = PathSurvey.best(of: Array(survey.paths.dropLast()))
            if path != last { try show(PathReport(path)) }
            last = path
            try? await survey.change(in: monitor)
        }
    }

    /// Watching ends only by a signal, or because the network's state cannot be read.
    private func requireInterruption() throws {
        if !Task.isCancelled { throw FerryError(.networkStateUnavailable, "The network's state cannot be read") }
    }

    private func show(_ report: PathReport) throws {
        try Output.standard.writeLine(arguments[.json] ? report.jsonLine() : report.sentence.terminalSafe)
        try Output.standard.flush()
    }
}
