/// Fixed elements as an async sequence, for feeding a parser.
package struct Pieces<Element: Sendable>: AsyncSequence, Sendable {
    private let elements: [Element]

    package init(_ elements: some Sequence<Element>) { self.elements = Array(elements) }

    package func makeAsyncIterator() -> AsyncIterator { AsyncIterator(rest: elements[...]) }

    package struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var rest: ArraySlice<Element>

        package mutating func next(isolation actor: isolated (any Actor)?) async -> Element? { rest.popFirst() }
    }
}

extension Pieces<[UInt8]> {
    /// The bytes in chunks of random lengths from 0 to `longest`.
    package init(cutting bytes: some Collection<UInt8>, longest: Int = 9, using generator: inout SeededGenerator) {
        var chunks: [[UInt8]] = []
        var rest: ArraySlice<UInt8> = ArraySlice(bytes)
        while !rest.isEmpty {
            let chunk: ArraySlice<UInt8> = rest.prefix(Int.random(in: 0...longest, using: &generator))
            chunks.append(Array(chunk))
            rest = rest.dropFirst(chunk.count)
        }
        self.init(chunks)
    }
}
