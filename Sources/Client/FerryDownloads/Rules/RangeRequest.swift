import FerryClient
import FerryCore

/// A range request for a file's missing bytes, and the validation of its response (RFC 9110 14, 15.3.7). It does no
/// I/O.
struct RangeRequest: Sendable {
    enum Verdict: Equatable {
        /// The body is the whole file, and replaces the saved bytes.
        case whole
        /// The body is these bytes of the same file, which has this length.
        case part(Range<Int64>, length: Int64)
        /// Nothing is missing. The body is not part of the file.
        case complete
        /// The answer proves nothing: ask for the whole file.
        case startOver
        /// The server refused the request. The saved bytes are kept.
        case failure
    }

    /// Up to this many saved bytes are requested again and compared, to catch a file replaced under the same validator.
    private static let maximumOverlap: Int64 = 1024

    let file: FileIdentity
    /// The missing bytes. Empty at the end of a file that seems whole; open where they end at `Int64.max`.
    let wanted: Range<Int64>
    /// Where the request starts.
    let start: Int64
    private let heldCount: Int64
    private let hasGivenDigest: Bool

    /// - Parameter hasGivenDigest: Whether the caller's digest will verify the joined file, so that no validator is
    ///   needed.
    init(file: FileIdentity, held: RangeSet<Int64>, wanted: Range<Int64>, hasGivenDigest: Bool) {
        self.file = file
        self.wanted = wanted
        self.hasGivenDigest = hasGivenDigest
        heldCount = held.size
        let before: Int64 = held.ranges.first { $0.upperBound == wanted.lowerBound }?.size ?? 0
        start = wanted.lowerBound - min(Self.maximumOverlap, (before + 1) / 2)
    }

    func addFields(to headers: inout FerryHeaders) {
        headers["Range"] = "bytes=\(start)-\(isOpen ? "" : String(wanted.upperBound - 1))"
        headers["If-Range"] = file.validator
    }

    /// - Parameters:
    ///   - bodyLength: The length that the message's framing gives.
    ///   - resource: The fingerprint of the path that answered.
    func verdict(status: FerryStatus, headers: FerryHeaders, bodyLength: Int64?, resource: String) -> Verdict {
        let range: ContentRange? = ContentRange(in: headers)
        let hasChanged: Bool = showsChange(headers, resource: resource)
        switch status.code {
        case 206:
            guard !hasChanged, isProven(by: headers), let range, hasSameCoding(headers, range: range) else {
                return .startOver
            }
            return verdict(on: range, bodyLength: bodyLength)
        case 416:
            let isAllHeld: Bool = heldCount == wanted.lowerBound && (file.length ?? heldCount) == heldCount
            return !hasChanged && isAllHeld && range?.bytes == nil && range?.length == heldCount
                ? .complete : .startOver
        case 200:
            // Some servers send just the range under this status, which only a known length rules out.
            if headers.contains("content-range") { return range?.isWholeFile == true ? .whole : .startOver }
            return !hasChanged && bodyLength != nil && bodyLength == file.length ? .whole : .startOver
        // Statuses with which servers reject the range itself.
        case 201..<300, 304, 400, 412, 501: return .startOver
        default: return .failure
        }
    }

    private var isOpen: Bool { wanted.upperBound >= file.length ?? .max }

    private func verdict(on range: ContentRange, bodyLength: Int64?) -> Verdict {
        guard let bytes = range.bytes, let length = range.length ?? file.length, length == file.length ?? length,
            bytes.lowerBound <= wanted.lowerBound, bytes.upperBound <= length,
            bytes.upperBound > wanted.lowerBound || (bytes.upperBound == length && length == wanted.lowerBound)
        else { return .startOver }
        // With neither a length nor bytes to compare, nothing would show a body that starts elsewhere than it claims.
        let isAnchored: Bool = bytes.lowerBound == 0 || max(bytes.lowerBound, start) < wanted.lowerBound
        return bodyLength.map { $0 == bytes.size } ?? isAnchored ? .part(bytes, length: length) : .startOver
    }

    private func showsChange(_ headers: FerryHeaders, resource: String) -> Bool {
        if let old = file.validator, let new = file.validator(in: headers), old != new { return true }
        if let old = file.digest, let new = FileDigest(statedIn: headers), old.algorithm == new.algorithm {
            return old != new
        }
        return !hasGivenDigest && resource != file.resource ?? resource
    }

    /// A 206 may leave out `Content-Encoding` (RFC 9110 15.3.7). Its length then shows that it is of the encoded bytes.
    private func hasSameCoding(_ headers: FerryHeaders, range: ContentRange) -> Bool {
        let coding: String? = headers.contentCoding
        return coding == file.coding || (coding == nil && file.length != nil && range.length == file.length)
    }

    /// A 206 alone is no proof, as many servers ignore `If-Range`.
    private func isProven(by headers: FerryHeaders) -> Bool {
        hasGivenDigest || file.digest != nil || (file.validator != nil && file.validator(in: headers) == file.validator)
    }
}
