import FerryClient
import FerryCore

extension FerryBody {
    /// The body as server-sent events, each with at most 16 MiB of data. See ``Events``.
    public var events: Events { events(maximumEventBytes: EventParser.defaultLimit) }

    /// The body as server-sent events. One with more than `maximumEventBytes` of data throws `bodyTooLarge`.
    public func events(maximumEventBytes: Int) -> Events {
        Events(body: self, parser: EventParser(maximumEventBytes: maximumEventBytes))
    }

    /// The server-sent events in one body. To reconnect when it ends, use ``FerryEventSource``.
    ///
    /// As the WHATWG standard requires, invalid UTF-8 becomes U+FFFD, and a final event without its blank line is
    /// dropped. A truncated body throws after its complete events have been delivered.
    public struct Events: AsyncSequence, Sendable {
        let body: FerryBody
        let parser: EventParser
        /// If it is set, a body that turns out to be something else ends with an error that carries this response.
        var response: FerryResponse<Void>?

        /// Starts reading.
        public func makeAsyncIterator() -> AsyncIterator {
            AsyncIterator(chunks: body.makeAsyncIterator(), parser: parser, response: response)
        }

        /// Iterates over a body's events. After an error it throws the same error again.
        public struct AsyncIterator: AsyncIteratorProtocol {
            private(set) var parser: EventParser
            private var chunks: FerryBody.AsyncIterator
            private var failure: (any Error)?
            private let response: FerryResponse<Void>?
            private var sniffer = EventStreamSniffer()

            fileprivate init(chunks: FerryBody.AsyncIterator, parser: EventParser, response: FerryResponse<Void>?) {
                self.chunks = chunks
                self.parser = parser
                self.response = response
            }

            /// The next event, or nil at the end.
            public mutating func next() async throws -> FerryEvent? {
                if let failure { throw failure }
                do {
                    while true {
                        try Task.checkCancellation()
                        if let event = try parser.nextEvent() { return event }
                        guard let chunk = try await chunks.next() else {
                            try refuseOtherContent()
                            return nil
                        }
                        if response != nil, !parser.hasSeenField { sniffer.add(chunk) }
                        parser.feed(chunk)
                    }
                } catch {
                    failure = error
                    chunks = FerryBody.empty.makeAsyncIterator()
                    throw error
                }
            }

            /// The next event, or nil at the end.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> FerryEvent? {
                try await next()
            }

            /// A server that fails after setting its headers sends its error labelled as an event stream.
            private func refuseOtherContent() throws {
                guard let response, !parser.hasSeenField, sniffer.isEventStream == false,
                    sniffer.start.contains(where: { $0 > 0x20 })
                else { return }
                throw response.replacingBody(with: sniffer.start).error(
                    .decodingFailed, "The body is labelled text/event-stream, but is not an event stream")
            }
        }
    }
}
