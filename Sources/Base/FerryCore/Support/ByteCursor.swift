/// Gathers short parts for an array, where an `append` for each would cost more than its bytes.
@usableFromInline
package struct ByteCursor {
    @usableFromInline var position: UnsafeMutableRawPointer

    @inlinable init(at position: UnsafeMutableRawPointer) { self.position = position }

    @inlinable @inline(__always)
    package mutating func put(_ bytes: UnsafeRawBufferPointer) {
        guard let start = bytes.baseAddress else { return }
        position.copyMemory(from: start, byteCount: bytes.count)
        position += bytes.count
    }

    @inlinable @inline(__always)
    package mutating func put(_ text: StaticString) {
        put(UnsafeRawBufferPointer(start: text.utf8Start, count: text.utf8CodeUnitCount))
    }

    /// Puts the number as it is in memory.
    @inlinable @inline(__always)
    package mutating func put(_ number: Int) {
        position.storeBytes(of: number, as: Int.self)
        position += MemoryLayout<Int>.size
    }
}

extension [UInt8] {
    /// Appends `count` bytes, which is exactly how many `fill` must put.
    @inlinable @inline(__always)
    package mutating func append(count added: Int, filledBy fill: (inout ByteCursor) -> Void) {
        // Room of a fixed size costs nothing to take from the stack.
        let isShort: Bool = added <= 512
        withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 512) { stack in
            guard let start = isShort ? stack.baseAddress : .allocate(capacity: added) else { return }
            defer { if !isShort { start.deallocate() } }
            var cursor = ByteCursor(at: start)
            fill(&cursor)
            assert(cursor.position == UnsafeMutableRawPointer(start + added))
            append(contentsOf: UnsafeBufferPointer(start: start, count: added))
        }
    }
}
