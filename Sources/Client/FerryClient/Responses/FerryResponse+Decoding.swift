import FerryCore
import FerryPlatform

extension FerryResponse where Body == Data {
    /// The body as text, whatever the status.
    ///
    /// The encoding comes from the byte order mark, then the `charset` in `Content-Type`, and defaults to UTF-8. A
    /// declaration inside HTML or XML is ignored. As in browsers, ISO-8859-1 and ASCII are read as windows-1252.
    ///
    /// - Parameters:
    ///   - charset: A label to use in place of the server's.
    ///   - replacingInvalidBytes: Whether bytes that are not valid in the encoding become U+FFFD.
    /// - Throws: `decodingFailed` if the label is unknown, or with the place of the first invalid byte.
    public func text(charset: String? = nil, replacingInvalidBytes: Bool = false) throws -> String {
        let decoder = TextDecoder(label: charset ?? textEncodingName, replacesInvalidBytes: replacingInvalidBytes)
        do {
            return try body.withUnsafeBytes { try decoder.text(of: $0) }
        } catch let error as TextError {
            let hint: String = codingHint.isEmpty ? error.advice : codingHint
            throw self.error(.decodingFailed, error.message(about: "The body") + hint)
        }
    }

    /// Checks that the status is among `codes`, and decodes the body as JSON. A 204 gives nil for an optional type.
    ///
    /// ```swift
    /// let note = try await session.data(from: url).decode(Note.self)
    /// ```
    ///
    /// A byte order mark is allowed, and `charset` is used only if the body is not UTF-8. `JSONDecoder` reports no
    /// position for a syntax error or a number that does not fit its type, but `FerryJSONDecoder` does.
    ///
    /// - Throws: `unacceptableStatus`, or `decodingFailed` with the decoder's error as its cause.
    public func decode<Value: Decodable, Codes: Collection<Int>>(
        _ type: Value.Type = Value.self, using decoder: JSONDecoder = JSONDecoder(), accepting codes: Codes = 200..<300
    ) throws -> Value {
        try validated(accepting: codes)
        if status == 204, type is any ExpressibleByNilLiteral.Type {
            return try decoder.decode(type, from: Data("null".utf8))
        }
        let json: Data = try bodyAsUTF8().replacingLoneSurrogateEscapes()
        do {
            return try decoder.decode(type, from: json)
        } catch {
            let reason: String = JSONFailure.reason(for: error, in: json, mediaType: mediaType)
            throw self.error(.decodingFailed, "Cannot decode \(type): \(reason)\(codingHint)", cause: error)
        }
    }

    /// Decodes the body with another decoder, such as `FerryJSONDecoder`, after checking the status in the same way.
    ///
    /// - Throws: `unacceptableStatus`; `decodingFailed`, with the decoder's error as its cause.
    public func decode<Value: Decodable, Codes: Collection<Int>>(
        _ type: Value.Type = Value.self, using decoder: some FerryDataDecoder, accepting codes: Codes = 200..<300
    ) throws -> Value {
        try validated(accepting: codes)
        if status == 204, let none = (type as? any ExpressibleByNilLiteral.Type)?.init(nilLiteral: ()) as? Value {
            return none
        }
        do {
            return try decoder.decode(type, from: body, charset: charsetOfBodyThatIsNotUTF8)
        } catch {
            let reason: String =
                error is DecodingError ? JSONFailure.reason(for: error) : "\(error)".printable
            throw self.error(.decodingFailed, "Cannot decode \(type): \(reason)\(codingHint)", cause: error)
        }
    }

    /// JSON is UTF-8 whatever its label says (RFC 8259 8.1), so the label counts only for a body that is not.
    private var charsetOfBodyThatIsNotUTF8: String? {
        guard let label = textEncodingName, label != "utf-8" else { return nil }
        // ASCII in UTF-16 is valid UTF-8 too, but JSON in UTF-8 has no zeros.
        return body.prefix(2).contains(0) || (try? text(charset: "utf-8")) == nil ? label : nil
    }

    private func bodyAsUTF8() throws -> Data {
        let isUTF8: Bool = TextDecoder.markedEncoding(of: body) == nil && charsetOfBodyThatIsNotUTF8 == nil
        return isUTF8 ? body : Data(try text().utf8)
    }

    private var codingHint: String {
        let codings: [String] = headers.tokens(in: "content-encoding").filter { $0 != "identity" }
        guard !isContentDecoded, !codings.isEmpty, !body.isEmpty else { return "" }
        return "; its Content-Encoding \(codings.joined(separator: ", ").quoted) was not decoded"
    }
}

extension TextError {
    /// The way around, for the end of a message from `text` or `lines`.
    var advice: String {
        guard case .invalid = self else { return "; pass the right one as charset:" }
        return Self.invalidTextAdvice
    }

    static let invalidTextAdvice: String = "; pass its encoding as charset:, or replacingInvalidBytes: true"
}
