import FerryBytes

extension FerryJSONDecoder {
    @usableFromInline
    struct Plan: Sendable {
        let decoder: FerryJSONDecoder
        let selection: Parser.Selection
        let charset: String?
    }

    /// Values that are decoded one by one as their bytes arrive.
    public struct Values<Element: Decodable, Source: AsyncSequence>: AsyncSequence
    where Source.Element: FerryByteChunk {
        @usableFromInline let source: Source
        @usableFromInline let plan: Plan

        /// Starts reading.
        @inlinable
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(ChunkPuller(source), plan) }

        /// Gives the values.
        ///
        /// If an element cannot be decoded as its type, `next` throws and the call after that returns the following
        /// element. Any other error is final, and is thrown again by every later call.
        public struct AsyncIterator: AsyncIteratorProtocol {
            private var stream: Result<TapeStream, any Error>

            @usableFromInline
            init(_ input: ChunkPuller, _ plan: Plan) {
                stream = Result {
                    try TapeStream(input, plan.selection, charset: plan.charset, options: DecodingOptions(plan.decoder))
                }
            }

            /// The next value, or nil at the end.
            public mutating func next() async throws -> Element? {
                let tape: Tape?
                do {
                    tape = try await stream.get().next()
                } catch {
                    stream = .failure(error)
                    throw error
                }
                guard let tape else { return nil }
                return try tape.decodeRoot(Element.self)
            }

            /// The next value, or nil at the end.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Element? {
                try await next()
            }
        }
    }
}

extension FerryJSONDecoder.Values: Sendable where Source: Sendable {}
