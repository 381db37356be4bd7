import FerryCore
import FoundationEssentials

extension Client {
    mutating func head() async throws -> FerryResponse<FerryBody> {
        FerryResponse(status: 200, headers: try await inspect().headers(now: Date()), body: .empty, request: request)
    }

    mutating func get() async throws -> FerryResponse<FerryBody> {
        if request.wantsEntries || route.isFolder { return try await list() }
        if request.headers.contains("range"), let part = try await part() { return part }
        let now = Date()
        let transfer: Transfer = try await start(.read(from: 0, count: nil))
        let facts: FileFacts = transfer.facts
        return FerryResponse(
            status: 200, headers: facts.headers(now: now), body: transfer.body(length: facts.length), request: request)
    }

    /// Nil where the answer must be the whole file.
    private mutating func part() async throws -> FerryResponse<FerryBody>? {
        let now = Date()
        let facts: FileFacts = try await inspect()
        guard let length = facts.length, let range = facts.range(askedBy: request.headers, now: now) else { return nil }
        let count: Int64 = range.upperBound - range.lowerBound
        var headers: FerryHeaders = facts.headers(now: now)
        headers["Content-Length"] = String(count)
        headers["Content-Range"] = "bytes \(count == 0 ? "*" : "\(range.lowerBound)-\(range.upperBound - 1)")/\(length)"
        guard count > 0 else { return FerryResponse(status: 416, headers: headers, body: .empty, request: request) }

        let transfer: Transfer
        do {
            transfer = try await start(.read(from: range.lowerBound, count: range.upperBound < length ? count : nil))
        } catch FerryError.Code.cannotResume {
            return nil
        }
        // The file may have changed between the two jobs.
        let found: FileFacts = transfer.facts
        guard found.modified == facts.modified, found.length == length - range.lowerBound else {
            transfer.interrupt(with: CancellationError())
            return nil
        }
        return FerryResponse(status: 206, headers: headers, body: transfer.body(length: count), request: request)
    }

    /// Starts a listing in the form of `ls -l` that includes the names that start with a dot, if the server can.
    mutating func listAll(in folder: Route) async throws -> Transfer {
        if !route.isSSH {
            do {
                // A server that treats `-a` as a file name refuses the command or lists nothing.
                let transfer: Transfer = try await start(.list(command: "LIST -a"), at: folder)
                if !transfer.isExhausted { return transfer }
            } catch let error as FerryError where isRefusal(error) && error.code != .remoteAccessDenied {
                // Fall back to plain LIST.
            }
        }
        return try await start(.list(command: nil), at: folder)
    }

    private mutating func list() async throws -> FerryResponse<FerryBody> {
        guard request.wantsEntries else { return response(listing: try await start(.list(command: nil))) }
        if !route.isSSH {
            do {
                return response(listing: try await start(.list(command: "MLSD")), as: ListingParser.factsMediaType)
            } catch FerryError.Code.unexpectedReply where failed?.reply?.code ?? 0 >= 500 {
                // The server does not know the command.
            } catch FerryError.Code.remoteFileNotFound {
                // A server that forbids the command replies 550.
            }
        }
        return response(listing: try await listAll(in: route))
    }

    private func response(listing: Transfer, as mediaType: String = "text/plain") -> FerryResponse<FerryBody> {
        FerryResponse(
            status: 200, headers: ["Content-Type": mediaType], body: listing.body(length: nil), request: request)
    }
}
