import FerryCore

extension FerryBody {
    /// The body as lines of UTF-8 text, each of at most 16 MiB. See ``Lines``.
    public var lines: Lines { lines(maximumLineBytes: 16 << 20) }

    /// The body as lines of UTF-8 text. One of more than `maximumLineBytes` bytes throws `bodyTooLarge`.
    public func lines(maximumLineBytes: Int) -> Lines {
        Lines(body: self, maximumLength: maximumLineBytes, repairsText: false)
    }

    /// A body's lines, without their terminators.
    ///
    /// LF, CRLF and CR each end a line, which is given as soon as that has come. Empty lines are kept, and a leading
    /// byte order mark is dropped. The last line needs no terminator, unless the body fails: then it may be partial,
    /// and is withheld. A line that is not UTF-8 throws `decodingFailed`.
    public struct Lines: AsyncSequence, Sendable {
        private let body: FerryBody
        private let splitter: LineSplitter

        /// - Parameter repairsText: Whether bytes that are not UTF-8 become U+FFFD, as an event stream's must.
        package init(body: FerryBody, maximumLength: Int, repairsText: Bool) {
            self.body = body
            self.splitter = LineSplitter(maximumLength: maximumLength, repairsText: repairsText)
        }

        /// Starts reading.
        public func makeAsyncIterator() -> AsyncIterator {
            AsyncIterator(chunks: body.makeAsyncIterator(), splitter: splitter)
        }

        /// Gives a body's lines. After an error it throws the same error again.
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
