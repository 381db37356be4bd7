/// A sequence that is fetched a page at a time, only as it is read.
struct Pages<Element: Sendable>: AsyncSequence, Sendable {
    struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let pages: Pages
        fileprivate var rest: ArraySlice<Element> = []
        fileprivate var last: Element?

        mutating func next() async throws -> Element? {
            while rest.isEmpty {
                guard let page = try await pages.fetch(last) else { return nil }
                rest = page[...]
            }
            last = rest.popFirst()
            return last
        }

        mutating func next(isolation actor: isolated (any Actor)?) async throws -> Element? { try await next() }
    }

    /// Gives what follows the last element, or nil at the end.
    let fetch: @Sendable (_ last: Element?) async throws -> [Element]?

    func makeAsyncIterator() -> AsyncIterator { AsyncIterator(pages: self) }
}
