import FerryBytes
import FerryPlatform

/// Encodes `Codable` values as JSON: a whole document, or a stream of chunks from a sequence of elements.
///
/// ```swift
/// let body = FerryBody.stream(FerryJSONEncoder().array(from: rows), mediaType: "application/json")
/// ```
///
/// A type's keys come in the order in which it encodes them, and a dictionary's are sorted, so equal values give
/// equal text. Failures are ``FerryJSONError``s, with the path.
///
/// Control characters are escaped, so the text is safe to print to a terminal. NaN and infinity are errors.
public struct FerryJSONEncoder: Sendable {
    /// How the text is laid out.
    public var outputFormatting: OutputFormatting = []

    /// How coding keys become keys in the JSON. A dictionary's keys are never changed.
    public var keyEncodingStrategy: KeyEncodingStrategy = .useDefaultKeys

    /// How a `Date` is written.
    public var dateEncodingStrategy: DateEncodingStrategy = .deferredToDate

    /// What `Encoder.userInfo` holds.
    public var userInfo: [CodingUserInfoKey: any Sendable] = [:]

    /// Makes an encoder with the same defaults as Foundation's.
    public init() {}

    /// The value as UTF-8 text.
    public func encode(_ value: some Encodable) throws -> Data {
        var printer: Printer = makePrinter()
        try printer.write(tree(for: value))
        return Data(printer.bytes)
    }

    /// The value as a tree.
    public func tree(for value: some Encodable) throws -> FerryJSONValue {
        do {
            return try TreeEncoder(options: EncodingOptions(self)).tree(for: value, at: nil)
        } catch EncodingError.invalidValue(let value, let context) {
            throw FerryJSONError(
                .unrepresentable, Wording.printable(context.debugDescription),
                path: context.codingPath.map { .key($0.stringValue) },
                cause: EncodingError.invalidValue(value, context))
        }
    }

    /// Encodes the elements as one JSON array, with one chunk per element. If `elements` throws, the array is left
    /// unclosed.
    public func array<Elements>(from elements: Elements) -> Chunks<Elements> {
        Chunks(elements: elements, encoder: self, isArray: true)
    }

    /// Encodes the elements as JSON Lines, with one chunk per element. They are never pretty-printed.
    public func lines<Elements>(from elements: Elements) -> Chunks<Elements> {
        Chunks(elements: elements, encoder: self, isArray: false)
    }

    func makePrinter() -> Printer {
        var printer = Printer()
        printer.isPretty = outputFormatting.contains(.prettyPrinted)
        printer.sortsKeys = outputFormatting.contains(.sortedKeys)
        return printer
    }
}

extension FerryJSONEncoder {
    /// JSON text that is produced on demand, one element at a time.
    public struct Chunks<Elements: AsyncSequence>: AsyncSequence where Elements.Element: Encodable {
        fileprivate let elements: Elements
        fileprivate let encoder: FerryJSONEncoder
        fileprivate let isArray: Bool

        /// Starts encoding.
        public func makeAsyncIterator() -> AsyncIterator {
            var printer: Printer = encoder.makePrinter()
            if !isArray {
                printer.isPretty = false
                printer.endsLines = true
            }
            return AsyncIterator(
                elements: elements.makeAsyncIterator(), encoder: encoder, isArray: isArray, printer: printer)
        }

        /// Gives the chunks.
        public struct AsyncIterator: AsyncIteratorProtocol {
            fileprivate var elements: Elements.AsyncIterator?
            fileprivate let encoder: FerryJSONEncoder
            fileprivate let isArray: Bool
            fileprivate var printer: Printer

            /// The next chunk, or nil at the end.
            public mutating func next() async throws -> Data? {
                guard var source = elements.take() else { return nil }
                let element: Elements.Element? = try await source.next(isolation: #isolation)
                // `AsyncStream` ends when it is cancelled, which must not be mistaken for a complete array.
                try Task.checkCancellation()
                printer.bytes.removeAll(keepingCapacity: true)
                if isArray, printer.depth == 0 { try printer.begin(isObject: false) }
                if let element {
                    try printer.write(encoder.tree(for: element))
                    elements = source
                } else if isArray {
                    try printer.end()
                }
                return printer.bytes.isEmpty ? nil : Data(printer.bytes)
            }

            /// The next chunk, or nil at the end.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Data? { try await next() }
        }
    }
}

extension FerryJSONEncoder.Chunks: Sendable where Elements: Sendable {}
