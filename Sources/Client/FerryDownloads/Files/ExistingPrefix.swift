import FerryClient
import FerryCore
import FerryPlatform

/// A file that may be the start of a download, such as one that curl has left unfinished.
///
/// Nothing records which version it came from. So it is resumed only if it is newer than the server's file, and its
/// last bytes match the server's.
package struct ExistingPrefix: Sendable {
    package enum Verdict: Equatable {
        /// The body is these bytes of a file of this length. It starts with the overlap, which has yet to be compared.
        case rest(Range<Int64>, length: Int64)
        /// The server has ignored the range.
        case rangeIgnored
        /// The server's file is different, or nothing proves that it is the same.
        case startOver
        /// The server has answered with an error or a redirect.
        case failure
    }

    private static let maximumOverlap: Int64 = 16 << 10

    package let size: Int64
    let file: OpenFile
    private let modified: timespec
    private let overlap: Data

    /// Nil unless there is a regular file with content at `path`. It blocks.
    package init?(at path: String) throws {
        guard let status = fileStatus(at: path, followingLinks: true), status.isRegular, status.st_size > 0 else {
            return nil
        }
        file = try OpenFile(reading: path)
        size = Int64(status.st_size)
        modified = status.modificationTime
        let count: Int64 = min(Self.maximumOverlap, (size + 1) / 2)
        overlap = try file.read(upTo: Int(count), at: size - count)
        guard overlap.count == count else { throw FerryError.partialFileShrank(file) }
    }

    package func addFields(to headers: inout FerryHeaders) { headers["Range"] = "bytes=\(start)-" }

    /// - Parameter hasDigest: Whether a digest will verify the joined file, which makes the date check unnecessary.
    package func verdict(on response: FerryResponse<FerryBody>, hasDigest: Bool = false) -> Verdict {
        switch response.status.code {
        case 206:
            guard let range = ContentRange(in: response.headers), let bytes = range.bytes, let length = range.length,
                bytes.lowerBound == start, bytes.upperBound >= size, response.statedLength ?? bytes.size == bytes.size,
                response.headers.contentCoding == nil, hasDigest || isNewer(than: response.headers.lastModifiedDate)
            else { return .startOver }
            return .rest(bytes, length: length)
        case 200..<300: return .rangeIgnored
        // The range starts inside the local file, so the server's must be shorter.
        case 416: return .startOver
        default: return .failure
        }
    }

    /// Compares the start of `body` with the overlap, and passes on what follows. Returns false, having passed on
    /// nothing, if they differ.
    package func readRest(of body: FerryBody, _ receive: (Data) throws -> Void) async throws -> Bool {
        var expected: Data = overlap
        for try await chunk in body {
            let count: Int = min(expected.count, chunk.count)
            guard chunk.prefix(count) == expected.prefix(count) else { return false }
            expected = expected.dropFirst(count)
            if count < chunk.count { try receive(chunk.dropFirst(count)) }
        }
        return expected.isEmpty
    }

    /// Asks for the overlap alone, to learn whether the file could be continued.
    package func isStart(of request: FerryRequest, in session: FerrySession, hasDigest: Bool) async throws -> Bool {
        var probe: FerryRequest = request
        probe.headers["Range"] = "bytes=\(start)-\(size - 1)"
        probe.headers["Accept-Encoding"] = "identity"
        return try await session.stream(probe) { response in
            guard case .rest = verdict(on: response, hasDigest: hasDigest) else { return false }
            return try await readRest(of: response.body) { _ in }
        }
    }

    /// The next piece of the file. It blocks.
    func read(at offset: Int64) throws -> Data {
        let data: Data = try file.read(upTo: Int(min(size - offset, 1 << 20)), at: offset)
        guard !data.isEmpty else { throw FerryError.partialFileShrank(file) }
        return data
    }

    private var start: Int64 { size - Int64(overlap.count) }

    /// Within one second the order is unknown, unless the file was given the server's own time, as by `curl -R`.
    private func isNewer(than date: Date?) -> Bool {
        guard let seconds = date.map({ Int($0.timeIntervalSince1970) }) else { return false }
        return modified.tv_sec > seconds || (modified.tv_sec == seconds && modified.tv_nsec == 0)
    }
}
