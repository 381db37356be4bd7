import Ferry
import FerryDiscovery

extension Command {
    static var browse: Command {
        Command(
            name: "browse", summary: "List Bonjour services of a type, or the types on the network",
            operands: ["[TYPE]"],
            details: [
                """
                It prints each service as it is added (+), changed (=) or removed (-), until it is interrupted. It \
                needs no daemon. If --timeout passes before --count services are found, it exits with 28.
                """
            ],
            examples: ["ferry browse --timeout 2", "ferry browse _http._tcp --json", "ferry browse _ipp._tcp,_color"],
            flagGroups: [FlagGroup("Browsing", [Browse.timeout, Browse.count, Browse.domain, .json])],
            action: { try await Browse(arguments: $0).run() })
    }
}

/// One run of `ferry browse`.
private struct Browse {
    static let timeout = Flag("timeout", value: .text("SECONDS"), help: "Stop after this long (0 for no limit)")
    static let count = Flag("count", value: .text("N"), help: "Stop when this many have been added")
    static let domain = Flag(
        "domain", value: .text("NAME"), help: "Browse this domain instead of 'local' and the network's")

    let arguments: Arguments

    func run() async throws {
        let limit: Duration? = try arguments.seconds(Self.timeout)
        let count: Int? = try arguments.integer(Self.count, in: 1...Int.max)
        let type: FerryServiceType? = try arguments.operands.first.map { try FerryServiceType($0) }
        let domain: String? = arguments.value(Self.domain)
        let listing: Task<Int, any Error> = Task {
            guard let type else { return try await list(FerryBonjour.types(in: domain), count, as: BrowseReport.init) }
            return try await list(FerryBonjour.browse(type, in: domain), count, as: BrowseReport.init)
        }
        let timer: Task<Void, Never> = Task {
            guard let limit, limit > .zero, (try? await Task.sleep(for: limit)) != nil else { return }
            listing.cancel()
        }
        defer { timer.cancel() }
        let found: Int = try await withTaskCancellationHandler {
            try await listing.value
        } onCancel: {
            listing.cancel()
        }
        guard let count, let limit, found < count, !Task.isCancelled else { return }
        throw Failure(
            "Found \(found) of \(count) in \(limit.spelledOut)", advice: "Check the type, or raise --timeout",
            status: .timedOut)
    }

    /// Returns how many were added.
    private func list<Value>(
        _ changes: FerryDiscoveryChanges<Value>, _ count: Int?, as report: (FerryDiscoveryChange<Value>) -> BrowseReport
    ) async throws -> Int {
        var found: Int = 0
        for try await batch in changes {
            for change in batch where found != count {
                let line: BrowseReport = report(change)
                try Output.standard.writeLine(arguments[.json] ? line.jsonLine() : line.text.terminalSafe)
                if case .added = change { found += 1 }
            }
            try Output.standard.flush()
            if found == count { break }
        }
        return found
    }
}
