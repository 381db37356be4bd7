import FerryCore
import FoundationEssentials

extension FerryRequest {
    private struct ResumesUpload {}

    /// Whether a PUT to an FTP or SFTP server adds what the file there lacks, in place of replacing it.
    ///
    /// The body is still the whole file. If what the server holds is longer, or its last 64 KiB differ from the body's,
    /// the request fails with `cannotResume` and changes nothing.
    public var resumesUpload: Bool {
        get { attachments[ResumesUpload.self] != nil }
        set { attachments[ResumesUpload.self] = newValue ? ResumesUpload() : nil }
    }
}

extension Client {
    private static let overlap: Int64 = 64 << 10

    mutating func put() async throws -> FerryResponse<FerryBody> {
        guard !route.isFolder else { throw FerryError(.invalidURL, "An upload's URL must name a file, not a folder") }
        let body: FerryBody = try await (request.body ?? .empty).prepared()
        var source: UploadSource = UploadSource(body)
        let held: Int64 = request.resumesUpload ? try await heldLength() : 0
        if held > 0 { try await skip(held, of: &source) }

        let action: Job.Action = .write(length: body.length.map { $0 - held }, appends: held > 0)
        let transfer: Transfer = try await start(action, sentBefore: held)
        do {
            while case .needsChunk = try await transfer.next() {
                try await request.load?.checkpoint()
                transfer.supply(try await source.take(upTo: .max))
            }
        } catch {
            transfer.interrupt(with: error)
            throw error.addingContext(request, mayHaveReachedServer: true)
        }
        // Not every server appends when it is told to, and another client may have written too.
        if held > 0, try await heldLength() != source.position {
            throw FerryError(.uploadFailed, "After resuming, the server's file does not have the upload's length")
                .during(request, mayHaveReachedServer: true)
        }
        request.load?.noteSent(source.position, of: body.length)
        return FerryResponse(status: 201, body: .empty, request: request)
    }

    private mutating func heldLength() async throws -> Int64 {
        do { return try await inspect().length ?? 0 } catch FerryError.Code.remoteFileNotFound { return 0 }
    }

    /// Passes over what the server holds, and compares the end of that with the server's.
    private mutating func skip(_ held: Int64, of source: inout UploadSource) async throws {
        let first: Int64 = max(0, held - Self.overlap)
        var ours: Data = Data()
        while source.position < held {
            try Task.checkCancellation()
            let isCompared: Bool = source.position >= first
            let chunk: Data = try await source.take(upTo: (isCompared ? held : first) - source.position)
            guard !chunk.isEmpty else { throw FerryError(.cannotResume, "The server's file is longer than the upload") }
            if isCompared { ours += chunk }
        }
        let theirs: FerryBody = try await start(.read(from: first, count: held - first)).body(length: nil)
        guard try await theirs.collect(upTo: ours.count) == ours else {
            throw FerryError(.cannotResume, "The server's file is not the start of the upload")
        }
    }
}

/// A request's body, taken in pieces of a chosen size.
private struct UploadSource {
    private var chunks: FerryBody.AsyncIterator
    private var rest: Data = Data()
    private(set) var position: Int64 = 0

    init(_ body: FerryBody) { chunks = body.makeAsyncIterator() }

    /// Empty at the end.
    mutating func take(upTo limit: Int64) async throws -> Data {
        do {
            if rest.isEmpty { rest = try await chunks.next() ?? Data() }
        } catch let error where !(error is FerryError || error is CancellationError) {
            throw FerryError(.requestBodyFailed, "The request's body could not be read", cause: error)
        }
        let piece: Data = rest.prefix(Int(min(limit, Int64(rest.count))))
        rest = rest.dropFirst(piece.count)
        position += Int64(piece.count)
        return piece
    }
}
