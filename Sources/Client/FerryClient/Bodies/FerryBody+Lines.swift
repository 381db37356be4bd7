import FerryCore

extension FerryBody {
    /// The body as lines of text, each of at most 16 MiB. See ``Lines``.
    public var lines: Lines { lines(maximumLineBytes: 16 << 20) }

    /// The body as lines of text. The encoding is that of the byte order mark, else `charset`, else UTF-8.
    ///
    /// - Parameters:
    ///   - maximumLineBytes: A line that is longer in UTF-8 throws `bodyTooLarge`.
    ///   - charset: The encoding's label, such as a response's `textEncodingName`.
    ///   - replacingInvalidBytes: Whether bytes that are not valid in the encoding become U+FFFD.
    public func lines(maximumLineBytes: Int = 16 << 20, charset: String? = nil, replacingInvalidBytes: Bool = false)
        -> Lines
    {
        Lines(body: self, maximumLength: maximumLineBytes, repairsText: replacingInvalidBytes, charset: charset)
    }

    /// A body's lines, without their terminators.
    ///
    /// LF, CRLF and CR each end a line, which is delivered as soon as it is complete. Empty lines are kept, and a
    /// leading byte order mark is dropped. The last line needs no terminator, but it is discarded if the body fails,
    /// since it may be partial. A line that is invalid in the encoding throws `decodingFailed`.
    public struct Lines: AsyncSequence, Sendable {
        private let body: FerryBody
        private let maximumLength: Int
        private let repairsText: Bool
        private let charset: String?

        /// - Parameter repairsText: Whether invalid bytes become U+FFFD.
        package init(body: FerryBody, maximumLength: Int, repairsText: Bool, charset: String? = nil) {
            self.body = body
            self.maximumLength = maximumLength
            self.repairsText = repairsText
            self.charset = charset
        }

        /// Starts reading.
        public func makeAsyncIterator() -> AsyncIterator {
            let splitter = LineSplitter(maximumLength: maximumLength, repairsText: repairsText, charset: charset)
            return AsyncIterator(chunks: body.makeAsyncIterator(), splitter: splitter)
        }

        /// Iterates over a body's lines. After an error, it keeps throwing that error.
        public struct AsyncIterator: AsyncIteratorProtocol {
            private var chunks: FerryBody.AsyncIterator
            private var splitter: LineSplitter
            private var failure: (any Error)?

            fileprivate init(chunks: FerryBody.AsyncIterator, splitter: LineSplitter) {
                self.chunks = chunks
                self.splitter = splitter
            }

            /// The next line, or nil at the end.
            public mutating func next() async throws -> String? {
                if let failure { throw failure }
                do {
                    while true {
                        try Task.checkCancellation()
                        if let line = try splitter.nextLine() { return line }
                        guard let chunk = try await chunks.next() else { return try splitter.lastLine() }
                        splitter.feed(chunk)
                    }
                } catch {
                    failure = error
                    chunks = FerryBody.empty.makeAsyncIterator()
                    throw error
                }
            }

            /// The next line, or nil at the end.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> String? {
                try await next()
            }
        }
    }
}
