/// First in, first out, in amortised constant time.
@usableFromInline
package struct Queue<Element> {
    @usableFromInline var front: [Element] = []
    @usableFromInline var back: [Element] = []

    @inlinable package init() {}

    @inlinable package var isEmpty: Bool { front.isEmpty && back.isEmpty }
    @inlinable package var count: Int { front.count + back.count }
    @inlinable package var first: Element? { front.last ?? back.first }

    @inlinable package mutating func append(_ element: Element) { back.append(element) }
    @inlinable package mutating func prepend(_ element: Element) { front.append(element) }

    @inlinable package mutating func popFirst() -> Element? {
        if front.isEmpty, !back.isEmpty {
            swap(&front, &back)
            front.reverse()
        }
        return front.popLast()
    }
}

extension Queue: Sendable where Element: Sendable {}
