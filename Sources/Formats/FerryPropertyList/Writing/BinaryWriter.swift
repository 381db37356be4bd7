import FerryJSON
import FerryPlatform

/// Writes a binary list. Equal short scalars, keys above all, are stored once.
struct BinaryWriter {
    private struct Object {
        var head: [UInt8]
        /// Kept apart, since their width is known only when all the objects have been counted.
        var references: [Int] = []
    }

    /// Sharing longer ones could make a list that exceeds the reader's limit on expansion.
    private static let longestShared: Int = 60

    private var objects: [Object] = []
    private var scalars: [[UInt8]: Int] = [:]

    static func write(_ list: FerryPropertyListValue) throws -> [UInt8] {
        var writer = BinaryWriter()
        let root: Int = try writer.add(list, depth: 0)
        let (order, referenceWidth): (FerryByteOrder, Int) = (.bigEndian, width(for: writer.objects.count))
        var bytes: [UInt8] = BinaryFormat.header
        var offsets: [Int] = []
        for object in writer.objects {
            offsets.append(bytes.count)
            bytes += object.head
            for reference in object.references { order.append(reference, width: referenceWidth, to: &bytes) }
        }
        let (table, offsetWidth): (Int, Int) = (bytes.count, width(for: bytes.count))
        for offset in offsets { order.append(offset, width: offsetWidth, to: &bytes) }
        bytes += [0, 0, 0, 0, 0, 0, UInt8(offsetWidth), UInt8(referenceWidth)]
        for field in [offsets.count, root, table] { order.append(field, width: 8, to: &bytes) }
        return bytes
    }

    /// Returns the object's index.
    private mutating func add(_ value: FerryPropertyListValue, depth: Int) throws -> Int {
        switch value {
        case .bool(let flag):
            return share(Self.fixed(.simple, size: flag ? BinaryFormat.trueSize : BinaryFormat.falseSize, 0, width: 0))
        case .real(let number): return share(Self.fixed(.real, size: 3, number.bitPattern, width: 8))
        case .date(let date):
            return share(Self.fixed(.date, size: 3, date.timeIntervalSinceReferenceDate.bitPattern, width: 8))
        case .uid(let uid):
            return share(Self.fixed(.uid, size: Self.width(for: uid) - 1, uid, width: Self.width(for: uid)))
        case .data(let data): return share(Self.head(.data, count: data.count) + data)
        case .integer(let number):
            try FerryPropertyListValue.checkRange(of: number)
            return share(Self.integer(number))
        case .string(let text) where text.utf8.allSatisfy { $0 < 0x80 }:
            return share(Self.head(.ascii, count: text.utf8.count) + text.utf8)
        case .string(let text):
            var bytes: [UInt8] = Self.head(.utf16, count: text.utf16.count)
            for unit in text.utf16 { FerryByteOrder.bigEndian.append(unit, to: &bytes) }
            return share(bytes)
        case .array(let elements):
            return try addContainer(.array, count: elements.count, depth: depth) { writer in
                try elements.enumerated().map { index, element in
                    try within(.index(index)) { try writer.add(element, depth: depth + 1) }
                }
            }
        case .dictionary(let members):
            return try addContainer(.dictionary, count: members.count, depth: depth) { writer in
                let keys: [Int] = try members.map { try writer.add(.string($0.key), depth: depth + 1) }
                return try keys
                    + members.map { key, value in try within(.key(key)) { try writer.add(value, depth: depth + 1) } }
            }
        }
    }

    private mutating func addContainer(
        _ kind: BinaryFormat.Kind, count: Int, depth: Int, children: (inout BinaryWriter) throws -> [Int]
    ) throws -> Int {
        try checkDepth(depth)
        let index: Int = objects.count
        objects.append(Object(head: Self.head(kind, count: count)))
        let references: [Int] = try children(&self)
        objects[index].references = references
        return index
    }

    private mutating func share(_ bytes: [UInt8]) -> Int {
        if bytes.count <= Self.longestShared {
            if let index = scalars[bytes] { return index }
            scalars[bytes] = objects.count
        }
        objects.append(Object(head: bytes))
        return objects.count - 1
    }

    private static func head(_ kind: BinaryFormat.Kind, count: Int) -> [UInt8] {
        let marker: [UInt8] = fixed(kind, size: min(count, BinaryFormat.sizeFollows), 0, width: 0)
        return count < BinaryFormat.sizeFollows ? marker : marker + integer(Int128(count))
    }

    /// Eight bytes are signed, so a larger number takes sixteen.
    private static func integer(_ number: Int128) -> [UInt8] {
        let width: Int = number < 0 ? 8 : number > Int64.max ? 16 : width(for: number)
        return fixed(.integer, size: width.trailingZeroBitCount, number, width: width)
    }

    private static func fixed(_ kind: BinaryFormat.Kind, size: Int, _ number: some FixedWidthInteger, width: Int)
        -> [UInt8]
    {
        var bytes: [UInt8] = [kind.rawValue << 4 | UInt8(size)]
        FerryByteOrder.bigEndian.append(number, width: width, to: &bytes)
        return bytes
    }

    private static func width(for number: some BinaryInteger) -> Int {
        number <= UInt8.max ? 1 : number <= UInt16.max ? 2 : number <= UInt32.max ? 4 : 8
    }
}
