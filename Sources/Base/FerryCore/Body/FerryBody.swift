import FerryPlatform

/// The content of a request or response, as an async sequence of `Data` chunks.
///
/// A body is data, a file, a one-shot stream or a restartable stream. Streams apply back-pressure: only a small buffer
/// is read ahead of the consumer. A truncated body always throws.
///
/// A 307 or 308 redirect, an authentication challenge or a retry resends a request's body. That works for every kind
/// except a one-shot stream, which throws `bodyAlreadyRead` when it is read again.
public struct FerryBody: Sendable {
    package enum Storage: Sendable {
        case data(Data)
        case provider(any BodyProvider)
    }

    package let storage: Storage

    /// The number of bytes, if known before reading. A file is measured when it is sent.
    public let length: Int64?

    /// The `Content-Type` to send with it, unless the request sets one.
    public var mediaType: String?

    package init(provider: any BodyProvider, length: Int64?, mediaType: String? = nil) {
        self.storage = .provider(provider)
        self.length = length
        self.mediaType = mediaType
    }

    private init(data: Data, mediaType: String?) {
        self.storage = .data(data)
        self.length = Int64(data.count)
        self.mediaType = mediaType
    }

    /// No bytes.
    public static var empty: FerryBody { .data(Data()) }

    /// Bytes in memory.
    public static func data(_ data: Data, mediaType: String? = nil) -> FerryBody {
        FerryBody(data: data, mediaType: mediaType)
    }

    /// Text, as UTF-8.
    public static func text(_ text: String, mediaType: String? = "text/plain; charset=utf-8") -> FerryBody {
        .data(Data(text.utf8), mediaType: mediaType)
    }

    /// A file, read off the caller's thread. One that shrinks while it is read throws `bodyLengthMismatch`.
    public static func file(_ url: URL, mediaType: String? = nil) -> FerryBody {
        FerryBody(provider: FileBody(url: url), length: nil, mediaType: mediaType)
    }

    /// A byte range of a file, such as one part of an upload. A range beyond the file throws `bodyLengthMismatch`.
    public static func file(_ url: URL, range: Range<Int64>, mediaType: String? = nil) -> FerryBody {
        let length: Int64? = range.lowerBound < 0 ? nil : range.upperBound - range.lowerBound
        return FerryBody(provider: FileRangeBody(url: url, range: range), length: length, mediaType: mediaType)
    }

    /// A stream that can be read once. It throws `bodyLengthMismatch` unless it yields exactly `length` bytes.
    public static func stream<Chunks: AsyncSequence & Sendable>(
        _ chunks: Chunks, length: Int64? = nil, mediaType: String? = nil
    ) -> FerryBody where Chunks.Element == Data {
        let provider: OneShotBody = OneShotBody { SequenceReader(chunks.makeAsyncIterator(), length: length) }
        return FerryBody(provider: provider, length: length, mediaType: mediaType)
    }

    /// A stream that can be resent. `start` is called for each reading, and must produce the same bytes every time.
    public static func restartable<Chunks: AsyncSequence & SendableMetatype>(
        length: Int64? = nil, mediaType: String? = nil, _ start: @escaping @Sendable () async throws -> Chunks
    ) -> FerryBody where Chunks.Element == Data {
        let provider: RestartableBody = RestartableBody {
            SequenceReader(try await start().makeAsyncIterator(), length: length)
        }
        return FerryBody(provider: provider, length: length, mediaType: mediaType)
    }

    /// Whether it can be read more than once.
    public var isReplayable: Bool {
        guard case .provider(let provider) = storage else { return true }
        return provider.isReplayable
    }

    package var isInMemory: Bool { if case .data = storage { true } else { false } }

    /// Reads the whole body into memory.
    ///
    /// - Throws: `bodyTooLarge` as soon as it is known to exceed `limit` bytes.
    public func collect(upTo limit: Int) async throws -> Data {
        var tooLarge: FerryError { FerryError(.bodyTooLarge, "The body exceeds the limit of \(limit) bytes in memory") }
        if let length, length > limit { throw tooLarge }
        if case .data(let data) = storage { return data }
        var whole = Data()
        var chunks: AsyncIterator = makeAsyncIterator()
        while let chunk = try await chunks.next() {
            guard chunk.count <= limit - whole.count else { throw tooLarge }
            if whole.isEmpty, Int64(chunk.count) == length {
                whole = chunk
            } else {
                // Cap the reservation, since the stated length may be false.
                if whole.isEmpty, let length { whole.reserveCapacity(Int(Swift.max(0, Swift.min(length, 16 << 20)))) }
                whole.append(chunk)
            }
        }
        return whole
    }

    /// The body with its files opened and its length found, so that a missing file fails before any connection.
    package func prepared() async throws -> FerryBody {
        guard case .provider(let provider) = storage, var body = try await provider.prepare() else { return self }
        body.mediaType = mediaType
        return body
    }

    /// The same length and type, with the bytes passing through `provider`.
    package func replacingProvider(with provider: any BodyProvider) -> FerryBody {
        FerryBody(provider: provider, length: length, mediaType: mediaType)
    }

    /// Releases a response body that will not be read.
    package func abandon() {
        if case .provider(let provider) = storage { provider.abandon() }
    }
}

extension FerryBody: AsyncSequence {
    /// Iterates over a body's chunks, which are never empty. After an error, it keeps throwing that error.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate enum State {
            case unopened(Storage)
            case reading(any BodyReader)
            case ended((any Error)?)
        }

        fileprivate var state: State

        /// The next chunk, or nil at the end.
        public mutating func next() async throws -> Data? {
            do {
                while true {
                    switch state {
                    case .unopened(.data(let data)):
                        state = .ended(nil)
                        if !data.isEmpty { return data }
                    case .unopened(.provider(let provider)):
                        state = .reading(try await provider.open())
                    case .reading(let reader):
                        let chunk: Data? = try await reader.read()
                        if chunk == nil { state = .ended(nil) }
                        if chunk?.isEmpty != true { return chunk }
                    case .ended(let error):
                        if let error { throw error }
                        return nil
                    }
                }
            } catch {
                state = .ended(error)
                throw error
            }
        }

        /// The next chunk, or nil at the end.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Data? { try await next() }

        /// As `next()`, for a caller who only moves the bytes into a file. A piece may be empty.
        package mutating func nextPiece() async throws -> BodyPiece? {
            guard case .reading(let reader) = state else { return try await next().map(BodyPiece.data) }
            do {
                let piece: BodyPiece? = try await reader.readPiece()
                if piece == nil { state = .ended(nil) }
                return piece
            } catch {
                state = .ended(error)
                throw error
            }
        }
    }

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(state: .unopened(storage)) }
}

extension FerryBody: CustomStringConvertible, CustomReflectable {
    /// The body's length; never its content.
    public var description: String { length.map { "\($0) bytes" } ?? "a stream of unknown length" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
