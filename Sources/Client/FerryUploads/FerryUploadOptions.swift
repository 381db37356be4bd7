import FerryCore
import FerryPlatform

/// How a file is uploaded, and how its upload is resumed.
///
/// ```swift
/// var options = FerryUploadOptions()
/// options.resumption = .tus
/// let location = try await session.upload(for: request, fromFile: file, options: options).uploadURL
/// ```
public struct FerryUploadOptions: Sendable {
    /// The protocol by which an upload is resumed.
    public struct Resumption: RawRepresentable, Hashable, Sendable {
        /// A stable name, such as "tus".
        public let rawValue: String

        /// Makes a choice from its name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The IETF's resumable uploads, if the server offers them. Any other server gets one ordinary request.
        public static let automatic = Self(rawValue: "automatic")
        /// tus 1.0. The request's URL is the endpoint that creates uploads, and its method is not used.
        public static let tus = Self(rawValue: "tus")
        /// One ordinary request, with no added header.
        public static let never = Self(rawValue: "never")
    }

    /// The protocol.
    public var resumption: Resumption = .automatic
    /// What a tus server gets as `Upload-Metadata`. `filename` and `filetype` are added unless they are here.
    public var metadata: [String: String] = [:]
    /// The most bytes to send in one request, for a server or proxy that limits their size.
    ///
    /// With ``Resumption/automatic``, Ferry first sends OPTIONS. A server that cannot resume gets the whole file in one
    /// request.
    public var chunkSize: Int?
    /// A folder to keep the resume data in, so that repeating the call resumes the upload, even after SIGKILL.
    public var resumeFolder: URL?
    /// Whether the request's credential and headers are sent to an upload URL on another origin.
    package var trustsOtherOrigins: Bool = false

    /// Makes the default options.
    public init() {}

    package func validate() throws(FerryError) {
        let rules: KeyValuePairs<String, Bool> = [
            "An upload's resumption must be automatic, tus or never": [.automatic, .tus, .never].contains(resumption),
            "An upload's chunk size must be at least 1": chunkSize ?? 1 > 0,
            "An upload cannot have a chunk size if its resumption is never": chunkSize == nil || resumption != .never,
            "An upload can have metadata only if its resumption is tus": metadata.isEmpty || resumption == .tus,
            "A metadata key must be ASCII, without spaces or commas": metadata.keys.allSatisfy { key in
                !key.isEmpty && key.utf8.allSatisfy { (0x21...0x7E).contains($0) && $0 != UInt8(ascii: ",") }
            },
        ]
        if let broken = rules.first(where: { !$0.value }) { throw FerryError(.invalidConfiguration, broken.key) }
    }
}

extension FerryError.Code {
    /// The file kept changing while it was uploaded, although the upload started again several times.
    public static let fileChanged = Self(rawValue: "fileChanged")
    /// The file is larger than the server's stated limit.
    public static let uploadTooLarge = Self(rawValue: "uploadTooLarge")
    /// The server keeps responding without accepting any bytes, or keeps losing the upload.
    public static let uploadStalled = Self(rawValue: "uploadStalled")
    /// The last byte was sent, no response arrived, and the server no longer has the upload. It may have completed.
    public static let uploadOutcomeUnknown = Self(rawValue: "uploadOutcomeUnknown")
}
