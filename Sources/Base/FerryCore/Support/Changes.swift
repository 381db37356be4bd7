/// A value now and after each change. Nothing is buffered: a slow reader skips to the latest.
package struct Changes<Value: Sendable>: AsyncSequence, Sendable {
    package struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let value: @Sendable (Value?) async -> Value?
        fileprivate var last: Value?

        package mutating func next() async -> Value? {
            guard let next = await value(last) else { return nil }
            last = next
            return next
        }

        package mutating func next(isolation actor: isolated (any Actor)?) async -> Value? { await next() }
    }

    private let value: @Sendable (Value?) async -> Value?

    /// - Parameter value: Gives the value once it differs from the last one, or nil when it never will.
    package init(value: @escaping @Sendable (_ last: Value?) async -> Value?) { self.value = value }

    package func makeAsyncIterator() -> AsyncIterator { AsyncIterator(value: value) }
}
