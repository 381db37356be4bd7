import FerryCore
import FerryPlatform

/// Marks a request whose body is saved as a file, so that a compressed file is not unpacked on the way.
///
/// Apache's `AddEncoding` and many S3 objects send a `.tar.gz` with `Content-Encoding: gzip`. That coding is the
/// file's own format, and undoing it would save other bytes than the published ones.
package struct SavedFile: Sendable {
    /// The names of the destination and of the URL that was asked for.
    let names: [String]
    /// Whether every coding is left in place, because a digest will show which bytes are the file.
    let keepsEveryCoding: Bool

    package init(names: [String], keepsEveryCoding: Bool) {
        self.names = names
        self.keepsEveryCoding = keepsEveryCoding
    }

    /// Whether a name that is known before the response says that the file is compressed.
    func isNamedAsCompressed(at url: URL) -> Bool {
        (names + [FileName.suggested(disposition: nil, url: url)]).contains { ContentCoding(ofFileNamed: $0) != nil }
    }

    /// Whether a name or the media type says that the file has the format of `coding`.
    func hasFormat(_ coding: ContentCoding, in response: FerryResponse<FerryBody>) -> Bool {
        let all: [String] =
            names + [response.suggestedFilename, FileName.suggested(disposition: nil, url: response.url)]
        return all.contains { ContentCoding(ofFileNamed: $0) == coding }
            || response.mediaType.flatMap(ContentCoding.init(ofMediaType:)) == coding
    }
}

extension FerryRequest {
    /// Says that the body is saved as a file, at `destination` if its name is known.
    package mutating func markAsSavedFile(at destination: String?, keepingEveryCoding: Bool = false) {
        let names: [String] = [destination, FileName.suggested(disposition: nil, url: url)].compactMap { $0 }
        attachments[SavedFile.self] = SavedFile(names: names, keepsEveryCoding: keepingEveryCoding)
    }
}

extension ContentCoding {
    fileprivate init?(ofFileNamed name: String) {
        guard let dot = name.lastIndex(of: ".") else { return nil }
        switch name[dot...].lowercased() {
        case ".gz", ".gzip", ".tgz", ".taz", ".svgz", ".emz", ".wmz", ".cpgz": self = .gzip
        case ".zst", ".zstd", ".tzst": self = .zstd
        case ".br": self = .brotli
        case ".zz", ".zlib": self = .deflate
        default: return nil
        }
    }

    fileprivate init?(ofMediaType type: String) {
        switch type {
        case "application/gzip", "application/x-gzip", "application/x-gunzip", "application/gzipped",
            "application/x-gzip-compressed", "application/x-tgz", "application/x-compressed-tar",
            "application/x-gtar-compressed", "application/x-tar-gz":
            self = .gzip
        case "application/zstd", "application/x-zstd", "application/x-zstd-compressed-tar": self = .zstd
        case "application/x-brotli", "application/brotli": self = .brotli
        case "application/zlib": self = .deflate
        case _ where type.hasSuffix("+gzip"): self = .gzip
        case _ where type.hasSuffix("+zstd"): self = .zstd
        default: return nil
        }
    }
}
