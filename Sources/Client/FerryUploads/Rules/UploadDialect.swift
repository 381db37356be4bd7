import FerryCore

/// The two resumable upload protocols, which differ mainly in their headers.
enum UploadDialect: String, Sendable, Codable {
    /// tus 1.0.0.
    case tus
    /// draft-ietf-httpbis-resumable-upload-05, whose interop version is 6.
    case draft = "draft-6"

    /// The protocol version header that requests carry.
    var versionField: (name: String, value: String) {
        self == .tus ? ("Tus-Resumable", "1.0.0") : ("Upload-Draft-Interop-Version", "6")
    }

    var appendMediaType: String { self == .tus ? "application/offset+octet-stream" : "application/partial-upload" }
}

extension FerryHeaders {
    /// A field's value as a count of bytes. Nil if it is missing, repeated or anything else.
    func byteCount(in name: String) -> Int64? { self[name].flatMap { Int64(count: $0[...]) } }

    /// The draft's `Upload-Complete`, where it is a valid Boolean.
    var isUploadComplete: Bool? {
        self["upload-complete"].flatMap { ["?0": false, "?1": true][$0.prefix { $0 != ";" }] }
    }
}

extension Int64 {
    /// Parses digits, and ignores a structured field's parameters.
    init?(count text: Substring) {
        let digits: Substring = text.prefix { $0 != ";" }
        guard digits.utf8.allSatisfy(\.isDigit) else { return nil }
        self.init(digits)
    }
}
