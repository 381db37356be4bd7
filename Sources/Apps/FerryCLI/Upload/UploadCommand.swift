import Ferry
import FerryFTP
import FoundationEssentials

extension Command {
    static var upload: Command {
        Command(
            name: "upload", summary: "Send a file to a URL", operands: ["FILE", "URL"],
            details: [
                """
                Sends FILE, or standard input for -, with PUT unless -X says otherwise, and prints the reply. If the \
                URL ends in a slash, the file's name is added. Any status but 2xx is a failure.
                """,
                """
                With --tus, or if the server offers the IETF's resumable uploads, a file's upload that breaks is \
                resumed, up to \(DownloadRun.defaultRetries) times in a row unless --retry says otherwise, and again \
                when the command is rerun. It starts again if the file has changed or the upload has expired.
                """,
            ],
            examples: [
                "ferry upload chart.zip https://example.com/charts/",
                "ferry upload --tus film.mp4 https://example.com/files/",
                "ferry upload -X POST -H 'Content-Type: image/png' map.png https://example.com/maps",
            ],
            flagGroups: [UploadRun.flags, BackgroundRun.flags] + Loader.commonOptions.map { $0.flags },
            action: { try await UploadRun(arguments: $0).run() })
    }
}

/// One run of `ferry upload`.
struct UploadRun: Sendable {
    static let flags = FlagGroup(
        "Upload",
        [
            .tus, .metadata, .chunkSize,
            Flag.resume.described(as: "Resume where the server can, also in the next run"),
            Flag("continue-at", "C", value: .choice(["-"]), help: "Like --resume-upload"), .writeOut,
            Flag("fail", "f", help: "Do not show the body of a 4xx or 5xx"),
        ])

    let arguments: Arguments

    func run() async throws {
        let (path, address): (String, String) = (arguments.operands[0], arguments.operands[1])
        guard !URL.startsWithScheme(path) else {
            throw Failure.usage("The file comes before the URL", advice: "See 'ferry upload --help'")
        }
        let url: URL = arguments[.tus] ? try URL(typed: address) : try URL(typed: address).completed(withNameOf: path)
        let isResumable: Bool = path != "-" && ["http", "https"].contains(url.scheme?.lowercased())
        let options = try FerryUploadOptions(arguments, isResumable: isResumable)
        if let background = try await BackgroundRun(arguments) {
            return try await background.upload(path, to: url, options: options)
        }
        let writeOut: WriteOut? = try await WriteOut(arguments)
        let log = TransferLog(address: address)
        var failure: Failure?
        var upload: ResumableUpload?
        do {
            try await send(Source(path: path), to: url, options: isResumable ? options : nil, as: &upload, log: log)
        } catch {
            try Task.checkCancellation()
            failure = Failure(error)
            failure?.report()
            // Any other failure leaves the resume data for the next run.
            if (error as? FerryError)?.code != .uploadOutcomeUnknown { upload = nil }
        }
        try writeOut?.write(log, failure: failure)
        if let upload {
            try Output.standard.flush()
            await upload.finish()
        }
        if let failure { throw Failure(quietly: failure.status) }
    }

    /// - Parameter options: Nil for what cannot be resumed over HTTP.
    private func send(
        _ source: Source, to url: URL, options: FerryUploadOptions?, as upload: inout ResumableUpload?, log: TransferLog
    ) async throws {
        let loader = try await Loader(arguments)
        var request: FerryRequest = try loader.request(for: url, method: .put, body: source.body)
        request.isUpload = true
        if arguments[.continueAt] { request.resumesUpload = true }
        if let options, let file = source.body.fileURL {
            if options.resumption == .tus { request.method = .post }
            upload = try await ResumableUpload(
                of: file, for: request, options: options, policy: try resumePolicy(),
                arguments: arguments)
        }
        let retrier = Retrier(for: request, in: loader.session)
        let response: FerryResponse<Data>
        do {
            response = try await retrier.run { request in
                Output.standard.limitWaiting(to: loader.session.configuration.timeouts.total)
                let read: @Sendable (FerryResponse<FerryBody>) async throws -> FerryResponse<Data> = { response in
                    try retrier.check(response)
                    return try await loader.session.buffer(response)
                }
                let task: FerryTask<FerryResponse<Data>> =
                    upload?.task(for: request, in: loader.session, read)
                    ?? loader.session.streamTask(for: request, read)
                if request.retryDelay != nil { log.noteRetry() }
                log.begin(task)
                task.resume()
                guard arguments.showsProgress else { return try await task.value }
                return try await ProgressBars.shared.value(of: task, label: source.name)
            }
        } catch {
            try? await loader.finish()
            throw error
        }
        try await loader.finish()
        try response.validated()
        try show(response)
    }

    private func show(_ response: FerryResponse<Data>) throws {
        if arguments[.tus], let url = response.uploadURL { return try Output.standard.writeLine(url.absoluteString) }
        if response.uploadURL != nil, response.request.method == .head {
            return Console.shared.warn("The upload is complete, but the server's reply to it was lost")
        }
        // The upload has succeeded, whatever the reply holds.
        if Output.standard.isTerminal, response.body.contains(0) {
            return Console.shared.warn("The reply is binary, and is not shown")
        }
        try Output.standard.write(response.body)
    }

    /// The retries of `ferry download`, which are only for what can be resumed.
    private func resumePolicy() throws -> FerryRetryPolicy {
        var configuration = FerrySession.Configuration()
        try RetryOptions(DownloadRun.addingDefaultRetries(to: arguments)).configure(&configuration)
        DownloadRun.adapt(&configuration.retryPolicy, to: arguments)
        return configuration.retryPolicy
    }
}
