import FerryCore
import FerryPlatform

/// The parts of a `multipart/form-data` body (RFC 7578), in order. Names may repeat.
///
/// ```swift
/// var form = FerryMultipartForm()
/// form.append("title", text: "Harbour at dawn")
/// form.append("photo", file: photoURL)
/// let request = FerryRequest(url: url, method: .post, body: .multipart(form))
/// ```
///
/// A part's `headers` override those that Ferry would write. An invalid header or media type fails the request with
/// `invalidHeader` before anything is sent. Names are sent as UTF-8, with quotes and control characters
/// percent-encoded. Content is sent unchanged.
///
/// Files and streams are read only as the body is sent. The first 32 files stay open once they are measured. Later ones
/// are reopened when needed, and throw `bodyLengthMismatch` if their size has changed.
public struct FerryMultipartForm: Sendable {
    fileprivate struct Part {
        var headers: FerryHeaders
        var body: FerryBody
    }

    fileprivate var parts: [Part] = []

    /// Makes a form with no parts.
    public init() {}

    /// Adds a text field, as UTF-8. Its line ends are sent as they are.
    public mutating func append(_ name: String, text: String, mediaType: String? = nil, headers: FerryHeaders = [:]) {
        append(name, body: .text(text, mediaType: mediaType), headers: headers)
    }

    /// Adds bytes in memory. Most servers treat a part as a file only if it has a `filename`.
    public mutating func append(
        _ name: String, data: Data, filename: String? = nil, mediaType: String? = nil, headers: FerryHeaders = [:]
    ) {
        let mediaType: String = mediaType ?? MediaTypes.guess(forFileName: filename ?? "")
        append(name, body: .data(data), filename: filename, mediaType: mediaType, headers: headers)
    }

    /// Adds a file. By default it keeps its name, and its media type is guessed from the extension.
    public mutating func append(
        _ name: String, file: URL, filename: String? = nil, mediaType: String? = nil, headers: FerryHeaders = [:]
    ) {
        let filename: String = filename ?? file.lastPathComponent
        append(name, body: .file(file), filename: filename, mediaType: mediaType, headers: headers)
    }

    /// Adds any body, such as JSON or a stream. The media type defaults to the body's, or is guessed from `filename`.
    public mutating func append(
        _ name: String, body: FerryBody, filename: String? = nil, mediaType: String? = nil, headers: FerryHeaders = [:]
    ) {
        var disposition: String = "form-data; name=\(Self.quoting(Self.normalizingLineEnds(name)))"
        if let filename { disposition += "; filename=\(Self.quoting(filename))" }
        var all = FerryHeaders()
        if !headers.contains("content-disposition") { all.add("Content-Disposition", disposition) }
        if !headers.contains("content-type") {
            all["Content-Type"] = mediaType ?? body.mediaType ?? filename.map(MediaTypes.guess(forFileName:))
        }
        for field in headers { all.add(field.name, field.value) }
        parts.append(Part(headers: all, body: body))
    }

    private static func normalizingLineEnds(_ name: String) -> String {
        String(name.map { $0 == "\r" || $0 == "\n" ? "\r\n" : $0 })
    }

    /// Escapes quotes and line breaks as the HTML standard does, and likewise the controls that no header may hold.
    private static func quoting(_ text: String) -> String {
        var quoted: String = "\""
        for scalar in text.unicodeScalars {
            if scalar == "\"" || scalar == "\u{7F}" || (scalar < " " && scalar != "\t") {
                quoted += PercentEncoding.escape(UInt8(ascii: scalar))
            } else {
                quoted.unicodeScalars.append(scalar)
            }
        }
        return quoted + "\""
    }
}

extension FerryBody {
    /// A form as `multipart/form-data`, with a new random boundary.
    ///
    /// Its length is known if every part's is, and it is replayable if every part is.
    public static func multipart(_ form: FerryMultipartForm) -> FerryBody {
        let boundary: String = "ferry-" + String(UInt128.random(in: .min ... .max), radix: 36)
        var pieces: [FerryBody] = []
        for part in form.parts {
            do {
                try part.headers.validate()
            } catch {
                return FerryBody(provider: UnsendableBody(error: error), length: nil)
            }
            let fields: String = part.headers.map { "\($0.name): \($0.value)\r\n" }.joined()
            pieces += [.text("--\(boundary)\r\n\(fields)\r\n"), part.body, .text("\r\n")]
        }
        pieces.append(.text("--\(boundary)--\r\n"))
        var body: FerryBody = .joining(pieces)
        body.mediaType = "multipart/form-data; boundary=\(boundary)"
        return body
    }
}

/// Stands for a body that could not be made, and fails the request that carries it.
private final class UnsendableBody: BodyProvider {
    private let error: FerryError

    init(error: FerryError) { self.error = error }

    var isReplayable: Bool { true }

    func open() async throws -> any BodyReader { throw error }
    func prepare() async throws -> FerryBody? { throw error }
}
