import Ferry
import FerryFTP
import FoundationEssentials

extension Command {
    static var get: Command {
        Command(
            name: "get", summary: "Load URLs to standard output or to files", operands: ["[URL...]"],
            details: [
                """
                Flags have the same names and meanings as curl's. Unlike curl, it follows redirects, decompresses, \
                and fails on 4xx and 5xx by default. Several URLs share a session and are loaded in order.
                """
            ],
            examples: [
                "ferry get https://example.com/",
                "ferry get -o logo.png https://example.com/logo.png",
                #"ferry get --json '{"text":"Ahoy"}' https://example.com/notes"#,
            ],
            flagGroups: [Get.flags, Destination.flags, StreamOptions.flags] + Get.options.map { $0.flags },
            action: { try await Get(arguments: $0).run() })
    }
}

extension Flag {
    static let url = Flag("url", value: .text("URL"), help: "Another way to give a URL")
    static let fail = Flag(
        "fail", "f", isOnByDefault: true,
        help: "Fail on 4xx and 5xx (the default). The body goes to standard error; an explicit -f hides it")
    static let failWithBody = Flag("fail-with-body", help: "Fail on 4xx and 5xx, after writing the body")
    static let failEarly = Flag("fail-early", help: "Stop at the first URL that fails")
    static let asCurl = Flag("as-curl", help: "Print a curl command, with secrets hidden, instead of loading")
}

/// One run of `ferry get`.
struct Get {
    static let flags = FlagGroup(
        "URLs",
        [.url, .fail, .failWithBody, .failEarly, Flag.parallel.described(as: "No effect: URLs load in order"), .asCurl])
    static let options: [any LoadOptions.Type] = [ContentOptions.self, ConditionOptions.self] + Loader.commonOptions

    let arguments: Arguments

    func run() async throws {
        let addresses: [String] = arguments.addresses
        guard !addresses.isEmpty else { throw Failure.usage("No URL was given", advice: "See 'ferry get --help'") }
        let destinations: [Destination] = try Destination.list(for: addresses, arguments)
        let uploads: [String] = arguments.values(.uploadFile)
        guard uploads.count <= addresses.count else {
            throw Failure.usage("There are more -T flags than URLs", advice: "Give each file a URL")
        }
        try Continuation.check(arguments)
        let writeOut: WriteOut? = try await WriteOut(arguments)
        let pipelines: Bool =
            arguments[.pipeline] && !arguments[.continueAt] && !arguments[.skipExisting] && addresses.count > 1
            && uploads.isEmpty && !arguments[.events]
        var prefetcher: Prefetcher? = pipelines ? Prefetcher() : nil
        let heads = try HeadLog(arguments)
        let loader: Loader = try await Loader(arguments, options: Self.options) {
            // The hops of loads that overlap could not be told apart.
            if heads.isWanted, !pipelines { $0.hopMiddleware.append(heads) }
            if pipelines {
                $0.maximumPipelineDepth = Prefetcher.depth
                $0.maximumConnectionsPerHost = 1
            }
        }

        var lastFailure: Failure?
        for (index, address) in addresses.enumerated() {
            let log = TransferLog(address: address, index: index)
            var failure: Failure?
            do {
                let upload: String? = index < uploads.count ? uploads[index] : nil
                let request: FerryRequest = try request(for: try URL(typed: address), uploading: upload, by: loader)
                if arguments[.asCurl] {
                    try Output.standard.writeLine(loader.session.curlCommand(for: request))
                    continue
                }
                if arguments[.skipExisting], let path = destinations[index].path(arguments), fileStatus(at: path) != nil
                {
                    log.note(path: path)
                    try writeOut?.write(log, failure: nil)
                    continue
                }
                let early: Prefetcher.Load? = prefetcher?.load(at: index, in: loader.session) { index in
                    guard index < addresses.count else { return nil }
                    var request: FerryRequest? = try? loader.request(for: URL(typed: addresses[index]))
                    if let path = destinations[index].path(arguments) { request?.markAsSavedFile(at: path) }
                    return request
                }
                try await Delivery(of: request, to: destinations[index], heads: heads, log: log, arguments).run(
                    in: loader.session, early: early)
            } catch {
                failure = Task.isCancelled ? Failure(quietly: .other) : Failure(error)
                failure?.report()
            }
            if !Task.isCancelled {
                do { try writeOut?.write(log, failure: failure) } catch {
                    // The cookie jar and the heads must still be saved.
                    Failure(error).report()
                    failure = failure ?? Failure(error)
                }
            }
            guard let failure else { continue }
            lastFailure = failure
            if arguments[.failEarly] || Task.isCancelled || [.closedPipe, .usage].contains(failure.status) { break }
        }
        prefetcher?.cancel()
        try await loader.finish()
        try heads.finish()
        if let lastFailure { throw Failure(quietly: lastFailure.status) }
    }

    private func request(for url: URL, uploading path: String?, by loader: Loader) throws -> FerryRequest {
        guard let path else { return try loader.request(for: url) }
        var request: FerryRequest = try loader.request(
            for: url.completed(withNameOf: path), method: .put, body: Source(path: path).body)
        request.isUpload = true
        if arguments[.continueAt] { request.resumesUpload = true }
        return request
    }
}

extension Arguments {
    /// The operands and the values of `--url`, in the order of the command line.
    var addresses: [String] {
        var addresses: [String] = operands
        for use in uses(of: .url).reversed() { addresses.insert(use.text, at: use.position) }
        return addresses
    }
}
