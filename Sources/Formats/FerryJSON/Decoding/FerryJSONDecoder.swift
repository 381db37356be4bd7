import FerryBytes

/// Decodes `Codable` values from JSON: a whole document, or one element at a time as the bytes arrive.
///
/// ```swift
/// for try await book in FerryJSONDecoder().elements(of: Book.self, at: "/results", from: response.body) {
///     shelf.add(book)
/// }
/// ```
///
/// A source is any async sequence of `UInt8`, `Data` or `[UInt8]`. The encoding comes from the byte order mark, then
/// `charset` (as in an HTTP `Content-Type`), and otherwise is UTF-8. UTF-16 and UTF-32 therefore need one of the two.
/// Failures are ``FerryJSONError``s, with the line, column and path.
///
/// - An integer must be whole and in range. `1.0` and `1e3` are whole, and no digits are lost through a `Double`.
/// - A `Decimal` keeps 38 digits. `Data` is Base64, and a `URL` is a string.
/// - A `\u` escape for an unpaired surrogate becomes U+FFFD, because a `String` cannot hold it.
public struct FerryJSONDecoder: FerryDataDecoder, Sendable {
    /// How keys in the JSON become coding keys. A dictionary's keys are never changed.
    public var keyDecodingStrategy: KeyDecodingStrategy = .useDefaultKeys

    /// How a `Date` is read.
    public var dateDecodingStrategy: DateDecodingStrategy = .deferredToDate

    /// What `Decoder.userInfo` holds.
    public var userInfo: [CodingUserInfoKey: any Sendable] = [:]

    /// The maximum size of one element, line or whole document. The default is 256 MiB, and it can be up to 1,000 MiB.
    public var maximumValueBytes: Int = 256 << 20

    /// Whether bytes that are not valid in the encoding become U+FFFD, rather than an error.
    public var replacesInvalidBytes: Bool = false

    /// Makes a decoder with the same defaults as Foundation's.
    public init() {}

    /// Decodes a whole document that is in memory.
    public func decode<Value: Decodable>(_ type: Value.Type, from data: some FerryByteChunk, charset: String? = nil)
        throws -> Value
    {
        try Parser.withTape(of: data, charset: charset, options: DecodingOptions(self)) { try $0.decodeRoot(type) }
    }

    /// Decodes a value from a tree. An error's line and column are those of the tree's `description`.
    public func decode<Value: Decodable>(_ type: Value.Type, from tree: FerryJSONValue) throws -> Value {
        var printer = Printer()
        try printer.write(tree)
        return try decode(type, from: printer.bytes)
    }

    /// Decodes a whole document, parsing it as it arrives.
    @inlinable
    public func decode<Value: Decodable, Source: AsyncSequence>(
        _ type: Value.Type, from source: Source, charset: String? = nil
    ) async throws -> Value where Source.Element: FerryByteChunk {
        try await decode(type, pulling: ChunkPuller(source), charset: charset)
    }

    /// The elements of the array at a JSON Pointer, each as soon as it has arrived. Only one is held at a time.
    ///
    /// The rest of the document is validated too, so the sequence ends without an error only if all of it was JSON. A
    /// duplicate key on the path to the array is an error, because the first array's elements have already been
    /// delivered. An element that is a bare number, `true`, `false` or `null` may wait for the comma after it.
    public func elements<Element, Source>(
        of type: Element.Type, at pointer: String = "", from source: Source, charset: String? = nil
    ) -> Values<Element, Source> {
        Values(source: source, plan: Plan(decoder: self, selection: .elements(pointer: pointer), charset: charset))
    }

    /// The values of JSON Lines, each as soon as it has arrived.
    ///
    /// Blank lines are skipped. A value may span several lines, but two values may not share one.
    public func lines<Element, Source>(of type: Element.Type, from source: Source, charset: String? = nil)
        -> Values<Element, Source>
    {
        Values(source: source, plan: Plan(decoder: self, selection: .lines, charset: charset))
    }

    @usableFromInline
    func decode<Value: Decodable>(_ type: Value.Type, pulling input: ChunkPuller, charset: String?) async throws
        -> Value
    {
        var tape: Tape?
        do {
            let stream = try TapeStream(input, .document, charset: charset, options: DecodingOptions(self))
            while let value = try await stream.next() { tape = value }
        }
        return try tape.orEmptyText().decodeRoot(type)
    }
}

/// A decoder's settings behind one reference, which each tape can hold cheaply.
final class DecodingOptions {
    let keys: FerryJSONDecoder.KeyDecodingStrategy.Rule
    let dates: FerryJSONDecoder.DateDecodingStrategy
    let userInfo: [CodingUserInfoKey: any Sendable]
    let maximumValueBytes: Int
    let replacesInvalidBytes: Bool

    init(_ decoder: FerryJSONDecoder) {
        keys = decoder.keyDecodingStrategy.rule
        dates = decoder.dateDecodingStrategy
        userInfo = decoder.userInfo
        replacesInvalidBytes = decoder.replacesInvalidBytes
        maximumValueBytes = min(max(0, decoder.maximumValueBytes), TapeEntry.capacity)
    }

    var tooLarge: String {
        "The value exceeds the limit of \(maximumValueBytes) bytes; stream a large array by its elements"
    }
}
