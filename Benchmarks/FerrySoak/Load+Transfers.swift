import Ferry
import FoundationEssentials

extension Load {
    /// The script checks at the end that no partial file is left.
    func download() async throws {
        let destination: URL = site.folder.appending(path: "downloads/\(plan.id)")
        defer { try? FileManager.default.removeItem(at: destination) }
        var request: FerryRequest = try request()
        var options = FerryDownloadOptions()
        if plan.call == .resumable {
            options.isResumable = true
            options.connections = plan.variant % 2 == 0 ? 1 : 4
            var policy: FerryRetryPolicy = .transient(limit: 2)
            policy.initialDelay = .milliseconds(5)
            request.retryPolicy = policy
        }
        do {
            try checkHead(of: try await session.download(for: request, to: destination, options: options))
        } catch let error where !(error is Violation) {
            // In a task of its own, since this one may be cancelled.
            if options.isResumable {
                try await Task { try await FerryResumeData.find(at: destination)?.discard() }.value
            }
            guard FileManager.default.fileExists(atPath: destination.path) else { throw error }
            throw Violation("bodies", "the destination exists after \(error)")
        }
        try site.check(fileAt: destination, is: plan.file)
    }

    /// The server compares the body with its own copy, and refuses one that differs.
    func upload() async throws {
        var request: FerryRequest = try request()
        request.method = plan.call == .post ? .post : .put
        if plan.variant % 7 == 0 { request.retryPolicy = .transient(limit: 1) }
        request.retryPolicy?.initialDelay = .milliseconds(5)
        if plan.variant % 11 == 0 { request.headers["Expect"] = "100-continue" }
        let content: Data = site.content(plan.file)
        let body: FerryBody =
            switch plan.variant % 3 {
            case 0: .data(content)
            case 1: .file(site.original(plan.file))
            default: .restartable { Self.halves(of: content) }
            }
        try checkHead(of: try await session.upload(for: request, from: body))
    }

    private static func halves(of content: Data) -> AsyncStream<Data> {
        AsyncStream { sink in
            sink.yield(content.prefix(content.count / 2))
            sink.yield(content.dropFirst(content.count / 2))
            sink.finish()
        }
    }
}
