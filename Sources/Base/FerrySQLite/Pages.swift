/// A sequence that is fetched a page at a time, only as it is read.
package struct Pages<Element: Sendable>: AsyncSequence, Sendable {
    package struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let pages: Pages
        fileprivate var rest: ArraySlice<Element> = []
        fileprivate var last: Element?

        package mutating func next() async throws -> Element? {
            while rest.isEmpty {
                guard let page = try await pages.fetch(last) else { return nil }
                rest = page[...]
            }
            last = rest.popFirst()
            return last
        }

        package mutating func next(isolation actor: isolated (any Actor)?) async throws -> Element? { try await next() }
    }

    private let fetch: @Sendable (Element?) async throws -> [Element]?

    /// - Parameter fetch: Gives what follows the last element, or nil at the end. An empty page is asked for again.
    package init(_ fetch: @escaping @Sendable (_ last: Element?) async throws -> [Element]?) { self.fetch = fetch }

    package func makeAsyncIterator() -> AsyncIterator { AsyncIterator(pages: self) }
}
