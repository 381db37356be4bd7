import FerryPlatform

/// What reading a cache's file throws when it is not as it was written.
struct CacheDamage: Error {}

/// Writes little-endian numbers, and strings of bytes led by their length.
struct RecordWriter {
    private(set) var data = Data()

    mutating func add(_ number: some FixedWidthInteger) {
        withUnsafeBytes(of: number.littleEndian) { data.append(contentsOf: $0) }
    }

    mutating func add(bytes: some Collection<UInt8>) {
        add(UInt32(clamping: bytes.count))
        data.append(contentsOf: bytes)
    }
}

/// Reads what a ``RecordWriter`` wrote.
struct RecordReader {
    private var rest: Data

    init(_ data: Data) { rest = data }

    mutating func number<Number: FixedWidthInteger>() throws(CacheDamage) -> Number {
        Number(littleEndian: try take(MemoryLayout<Number>.size).withUnsafeBytes { $0.loadUnaligned(as: Number.self) })
    }

    mutating func bytes() throws(CacheDamage) -> Data { try take(Int(clamping: try number() as UInt32)) }

    mutating func text() throws(CacheDamage) -> String { String(decoding: try bytes(), as: UTF8.self) }

    /// A count, and then that many elements.
    mutating func list<Element>(_ element: (inout Self) throws -> Element) throws -> [Element] {
        var elements: [Element] = []
        for _ in 0..<(try number() as UInt32) { elements.append(try element(&self)) }
        return elements
    }

    private mutating func take(_ count: Int) throws(CacheDamage) -> Data {
        guard count <= rest.count else { throw CacheDamage() }
        defer { rest = rest.dropFirst(count) }
        return rest.prefix(count)
    }
}
