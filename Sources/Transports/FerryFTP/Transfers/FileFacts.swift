import FerryCore
import FoundationEssentials

/// A file's metadata as the server reports it, and the equivalent HTTP headers.
struct FileFacts: Equatable, Sendable {
    /// The last second of the year 9999.
    private static let latestDate: Int64 = 253_402_300_799

    var length: Int64?
    /// In seconds since 1970.
    var modified: Int64?

    /// A file can change twice within a second, so its tag is strong only once that second has surely passed.
    func entityTag(now: Date) -> String? {
        guard let length, let modified else { return nil }
        return "\(now.timeIntervalSince1970 - Double(modified) >= 2 ? "" : "W/")\"\(length)-\(modified)\""
    }

    func headers(now: Date) -> FerryHeaders {
        var headers = FerryHeaders()
        headers["Content-Length"] = length.map(String.init)
        if let modified, modified <= Self.latestDate {
            headers["Last-Modified"] = HTTPDate.text(for: Date(timeIntervalSince1970: Double(modified)))
        }
        headers["ETag"] = entityTag(now: now)
        return headers
    }

    /// The bytes that a request's `Range` and `If-Range` select (RFC 9110 14.2): empty if the range is beyond the end,
    /// and nil where the answer is the whole file.
    func range(askedBy request: FerryHeaders, now: Date) -> Range<Int64>? {
        guard let length, let field = request["range"]?.lowercased(), field.hasPrefix("bytes=") else { return nil }
        if let condition = request["if-range"], condition.hasPrefix("W/") || condition != entityTag(now: now) {
            return nil
        }
        let ends: [Substring] = field.dropFirst(6).split(separator: "-", omittingEmptySubsequences: false)
        guard ends.count == 2, ends.allSatisfy({ $0.utf8.allSatisfy(\.isDigit) }) else { return nil }
        if ends[0].isEmpty { return Int64(ends[1]).map { max(0, length - $0)..<length } }
        guard let first = Int64(ends[0]), let last = ends[1].isEmpty ? .max : Int64(ends[1]), first <= last else {
            return nil
        }
        return first < length ? first..<min(last, length - 1) + 1 : length..<length
    }
}
