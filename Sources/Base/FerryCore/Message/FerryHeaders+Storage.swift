extension FerryHeaders: Collection {
    /// The position of a field.
    public struct Index: Comparable, Sendable {
        let offset: Int

        /// Whether `left` comes first.
        public static func < (left: Self, right: Self) -> Bool { left.offset < right.offset }
    }

    /// The position of the first field.
    public var startIndex: Index { Index(offset: 0) }

    /// The position past the last field.
    public var endIndex: Index { Index(offset: storage.count) }

    /// Whether there is no field.
    public var isEmpty: Bool { storage.isEmpty }

    /// The position of the next field.
    public func index(after index: Index) -> Index {
        storage.withUnsafeBytes { Index(offset: Self.record(in: $0, at: index.offset).end) }
    }

    /// The field at a position.
    public subscript(position: Index) -> Field {
        precondition(position < endIndex, "Index out of range")
        return storage.withUnsafeBytes { bytes in
            let record: Record = Self.record(in: bytes, at: position.offset)
            return Field(name: String(fieldBytes: record.name), value: String(fieldBytes: record.value))
        }
    }
}

// What the codecs use: fields as the bytes that they are on the wire.
extension FerryHeaders {
    @usableFromInline typealias Record = (name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, end: Int)
    @inlinable static var prefixSize: Int { 2 * MemoryLayout<Int>.size }

    package var byteCount: Int { storage.count }

    package mutating func reserveBytes(_ count: Int) { storage.reserveCapacity(count) }

    /// Adds a field that the caller has validated.
    package mutating func appendChecked(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) {
        storage.append(count: Self.prefixSize + name.count + value.count) { cursor in
            cursor.put(name.count)
            cursor.put(value.count)
            cursor.put(name)
            cursor.put(value)
        }
    }

    /// Continues the last field, which starts at `start`, with a folded line.
    package mutating func unfold(_ line: UnsafeRawBufferPointer, ontoFieldAt start: Int) {
        let lengthOffset: Int = start + MemoryLayout<Int>.size
        var length: Int = storage.withUnsafeBytes { $0.loadUnaligned(fromByteOffset: lengthOffset, as: Int.self) }
        if length > 0, !line.isEmpty {
            storage.append(0x20)
            length += 1
        }
        storage.append(contentsOf: line)
        storage.withUnsafeMutableBytes {
            $0.storeBytes(of: length + line.count, toByteOffset: lengthOffset, as: Int.self)
        }
    }

    @inlinable @inline(__always)
    package func forEachField(_ body: (_ name: UnsafeRawBufferPointer, _ value: UnsafeRawBufferPointer) -> Void) {
        storage.withUnsafeBytes { bytes in
            var offset: Int = 0
            while offset < bytes.count {
                let record: Record = Self.record(in: bytes, at: offset)
                body(record.name, record.value)
                offset = record.end
            }
        }
    }

    package func forEachValue(of name: String, _ body: (UnsafeRawBufferPointer) -> Void) {
        guard !storage.isEmpty else { return }
        name.withBytes { wanted in
            forEachField { name, value in
                if name.equalsIgnoringCase(wanted) { body(value) }
            }
        }
    }

    @inlinable @inline(__always)
    static func record(in bytes: UnsafeRawBufferPointer, at offset: Int) -> Record {
        let (nameLength, valueLength) = bytes.loadUnaligned(fromByteOffset: offset, as: (Int, Int).self)
        let rest: UnsafeRawBufferPointer = bytes.skipping(offset &+ prefixSize)
        let end: Int = offset &+ prefixSize &+ nameLength &+ valueLength
        return (rest.head(nameLength), rest.skipping(nameLength).head(valueLength), end)
    }
}
