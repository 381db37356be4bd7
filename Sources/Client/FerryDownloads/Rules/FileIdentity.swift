import FerryClient
import FerryCore
import FerryPlatform

/// A response's description of its file, used to check that a later part belongs to the same file.
package struct FileIdentity: Hashable, Sendable, Codable {
    /// Keeps a journal's record small.
    private static let maximumValidatorBytes: Int = 1024

    /// A strong entity tag, or else a strong date: what `If-Range` may hold (RFC 9110 13.1.5).
    package var validator: String?
    package var length: Int64?
    var digest: FileDigest?
    /// A fingerprint of the response's path, because a validator only distinguishes versions of one resource.
    package var resource: String?
    var name: String
    var mediaType: String?
    /// The `Content-Encoding` that the bytes still have.
    var coding: String?

    package init(_ response: FerryResponse<FerryBody>) {
        let headers: FerryHeaders = response.headers
        validator = headers.contains("etag") ? headers.strongEntityTag : headers.strongLastModified
        if validator?.utf8.count ?? 0 > Self.maximumValidatorBytes { validator = nil }
        length = response.statedLength
        // It is the digest of the encoded bytes.
        digest = response.isContentDecoded ? nil : FileDigest(statedIn: headers)
        resource = response.resourceFingerprint
        name = response.suggestedFilename
        mediaType = response.mediaType.map { String($0.prefix(255)) }
        coding = response.isContentDecoded ? nil : headers.contentCoding
    }

    /// The codings that the bytes still have; nil if one of them is unknown.
    var codings: [ContentCoding]? {
        var headers = FerryHeaders()
        headers["Content-Encoding"] = coding
        return ContentCoding.list(in: headers)
    }

    /// The validator in `headers`, to compare with the stored one.
    func validator(in headers: FerryHeaders) -> String? { headers["etag"] ?? headers["last-modified"] }
}

extension FerryHeaders {
    /// An entity tag without its quotes is common, and is compared as it is.
    fileprivate var strongEntityTag: String? {
        guard values(for: "etag").count == 1, let tag = self["etag"], !tag.isEmpty, tag != "\"\"" else { return nil }
        return tag.lowercased().hasPrefix("w/") ? nil : tag
    }

    /// A file can change twice within a second, so its date counts only once that has passed (RFC 9110 8.8.2.2).
    var strongLastModified: String? {
        guard let text = self["last-modified"], let modified = HTTPDate.parse(text),
            let sent = self["date"].flatMap({ HTTPDate.parse($0) }), sent.timeIntervalSince(modified) >= 1
        else { return nil }
        return text
    }

    package var lastModifiedDate: Date? { self["last-modified"].flatMap { HTTPDate.parse($0) } }

    /// The codings other than `identity`, cut to a length that keeps a journal's record small; nil if there are none.
    var contentCoding: String? {
        let codings: [String] = tokens(in: "content-encoding").filter { $0 != "identity" }
        return codings.isEmpty ? nil : String(codings.joined(separator: ", ").prefix(255))
    }
}

extension FerryResponse where Body == FerryBody {
    var statedLength: Int64? { body.length ?? (status.allowsBody(answering: request.method) ? expectedLength : nil) }

    /// Without the host and the query, which differ among mirrors and signed URLs.
    var resourceFingerprint: String { fingerprint(of: url.absoluteURL.path(percentEncoded: true)) }
}
