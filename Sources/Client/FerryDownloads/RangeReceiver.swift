import FerryClient
import FerryCore
import FerryPlatform

/// Writes response bodies into a partial file, singly or in parallel.
struct RangeReceiver: Sendable {
    private enum Ending: Sendable {
        case done
        /// The server did not give the range.
        case refused
        case failed(any Error)
    }

    /// The smallest range that gets its own connection at the start.
    static let smallestShare: Int64 = 256 << 10
    /// The smallest range to take over from a running connection, which then has to be closed.
    private static let smallestTakeover: Int64 = 1 << 20

    let job: DownloadJob
    let part: PartialFile
    let file: FileIdentity
    /// The first connection's slot.
    let slot: ConnectionSlot
    let showsProgress: Bool

    func showProgress() { job.load.noteSaved(showsProgress ? (part.held.size, file.length) : nil) }

    /// Saves a body that holds `bytes` of the file. It stops at the end, or on reaching saved bytes after `start`.
    ///
    /// - Returns: If `sparingWhole` is set and the body arrived in one chunk, that chunk, which has not been saved.
    @discardableResult
    func save(
        _ body: FerryBody, as bytes: Range<Int64>, from start: Int64, sparingWhole: Bool = false
    ) async throws -> Data? {
        var whole: Data?
        let limit: FerryRateLimit? = job.options.rateLimit
        var position: Int64 = bytes.lowerBound
        let takesPipes: Bool = limit == nil && part.takesPipes
        var chunks: FerryBody.AsyncIterator = body.makeAsyncIterator()
        while let piece = try await takesPipes ? chunks.nextPiece() : chunks.next().map(BodyPiece.data) {
            guard piece.count <= bytes.upperBound - position else { throw Contradiction() }
            if sparingWhole, case .data(let chunk) = piece, chunk.count == bytes.size, limit == nil {
                whole = chunk
                position = bytes.upperBound
                continue
            }
            var rest: BodyPiece = piece
            while rest.count > 0 {
                var portion: BodyPiece = rest
                if case .data(let data) = rest {
                    let size: Int = limit?.portion ?? data.count
                    portion = .data(data.prefix(size))
                    rest = .data(data.dropFirst(size))
                }
                let count: Int = portion.count
                if let delay = limit?.delay(for: count, at: .now), delay > .zero {
                    try await job.load.interruptibly { try await Task.sleep(for: delay) }
                }
                try await part.site.perform(for: job.load) { [portion, position] in
                    // A list may decide the name only while the body is being loaded.
                    if job.options.listEntry != nil { try job.checkDestination(at: part.site, suggestion: file.name) }
                    try part.store(portion, at: position)
                }
                position += Int64(count)
                showProgress()
                if position > start, position < bytes.upperBound, part.held.contains(position) { return nil }
            }
        }
        return whole
    }

    /// Does what `save` does while further connections load other ranges. Returns whether the server gave them all.
    ///
    /// A connection that is refused or breaks is not replaced: the others take over its bytes. The first connection is
    /// unaware of the split, and keeps reading until it reaches bytes that another has saved.
    func saveWithHelp(_ body: FerryBody, as bytes: Range<Int64>, from start: Int64) async throws -> Bool {
        try await withThrowingTaskGroup(of: (start: Int64, ending: Ending).self) { group in
            var (starts, width, minimum): ([Int64], Int, Int64) = ([start], job.options.connections, Self.smallestShare)
            var (wasRefused, failure): (Bool, (any Error)?) = (false, nil)
            group.addTask {
                defer {
                    body.abandon()
                    // The other connections may be waiting for it.
                    slot.release()
                }
                do { try await save(body, as: bytes, from: start) } catch { return (start, .failed(error)) }
                return (start, .done)
            }
            defer { group.cancelAll() }
            while true {
                let gaps: [Range<Int64>] = part.held.gaps(in: file.length)
                for range in RangePlan.ranges(in: gaps, besides: starts, count: width - starts.count, minimum: minimum)
                {
                    starts.append(range.lowerBound)
                    group.addTask { (range.lowerBound, await load(range)) }
                }
                minimum = Self.smallestTakeover
                guard let (start, ending) = try await group.next() else { break }
                if let index = starts.firstIndex(of: start) { starts.remove(at: index) }
                switch ending {
                case .done: break
                case .refused:
                    wasRefused = true
                    width = width - 1
                case .failed(let error):
                    guard (error as? FerryError).map(Self.isOfOneConnection) == true else { throw error }
                    failure = error
                    width = width - 1
                }
                guard part.held.size == file.length else { continue }
                // A mismatch found by a connection that is still comparing its last bytes must still be thrown.
                group.cancelAll()
                for try await case (_, .failed(let error as Contradiction)) in group { throw error }
                showProgress()
                return !wasRefused
            }
            if let failure { throw failure }
            return !wasRefused
        }
    }

    private func load(_ range: Range<Int64>) async -> Ending {
        let rangeRequest = RangeRequest(
            file: file, held: part.held, wanted: range, hasGivenDigest: job.options.sha256 != nil)
        let slot: ConnectionSlot = job.makeSlot()
        defer { slot.close() }
        // The error can be dropped: if it affects more than this connection, the download's next request gets it too.
        guard let response = try? await job.fetch(for: part.site, on: slot, rangeRequest.addFields) else {
            return .refused
        }
        defer { response.body.abandon() }
        guard case .part(let bytes, _) = rangeRequest.verdict(on: response), bytes.lowerBound >= rangeRequest.start
        else {
            return .refused
        }
        do { try await save(response.body, as: bytes, from: range.lowerBound) } catch { return .failed(error) }
        return part.held.contains(range.lowerBound) ? .done : .refused
    }

    private static func isOfOneConnection(_ error: FerryError) -> Bool {
        [.truncatedBody, .connectionLost, .idleTimedOut, .tlsFailed].contains(error.code)
    }
}
