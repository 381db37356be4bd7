import FerryJSON
import FerryPlatform

/// Reads a binary list, trusting none of its offsets, counts or references.
struct BinaryReader {
    private enum Slot {
        case unread
        case beingRead
        case read(FerryPropertyListValue, cost: Int, height: Int)
    }

    /// The cost of each value against the budget, in addition to its bytes.
    private static let costOfValue: Int = 64

    private let bytes: UnsafeRawBufferPointer
    private let offsetWidth: Int
    private let referenceWidth: Int
    private let tableStart: Int
    private var slots: [Slot]
    /// Objects can be shared, so a few hundred bytes could stand for billions of values. Each use is charged in full.
    private var budget: Int

    static func recognises(_ bytes: UnsafeRawBufferPointer) -> Bool { bytes.starts(with: "bplist".utf8) }

    static func read(_ bytes: UnsafeRawBufferPointer) throws -> FerryPropertyListValue {
        guard bytes.count < BinaryFormat.header.count || bytes.starts(with: BinaryFormat.header.dropLast()) else {
            let version: String = Wording.printable(String(decoding: bytes.prefix(8), as: UTF8.self))
            throw FerryPropertyListError(
                .malformed, "The binary format '\(version)' is not supported, only bplist00", offset: 0)
        }
        let trailer: Int = bytes.count - BinaryFormat.trailerLength
        let damaged = FerryPropertyListError(
            .truncated, "The binary list does not end in a valid index; it was cut short or damaged",
            offset: max(0, trailer))
        guard trailer > BinaryFormat.header.count else { throw damaged }
        let widths: [Int] = [Int(bytes[trailer + 6]), Int(bytes[trailer + 7])]
        let fields: [Int] = [8, 16, 24].map { number(in: bytes, at: trailer + $0, width: 8) }
        let (count, root, table): (Int, Int, Int) = (fields[0], fields[1], fields[2])
        guard widths.allSatisfy((1...8).contains), root < count, table > BinaryFormat.header.count, table < trailer,
            count <= (trailer - table) / widths[0], count < table
        else { throw damaged }
        var reader = BinaryReader(
            bytes: bytes, offsetWidth: widths[0], referenceWidth: widths[1], tableStart: table,
            slots: Array(repeating: .unread, count: count), budget: 64 << 20 + 2 * costOfValue * bytes.count)
        return try reader.object(root, referredFrom: trailer, depth: 0).value
    }

    /// An unsigned number, or `Int.max` if it is larger.
    private static func number(in bytes: UnsafeRawBufferPointer, at offset: Int, width: Int) -> Int {
        Int(clamping: FerryByteOrder.bigEndian.number(from: bytes[offset..<offset + width]) as UInt64)
    }

    /// The object, and how many containers deep it is.
    private mutating func object(_ index: Int, referredFrom origin: Int, depth: Int) throws -> (
        value: FerryPropertyListValue, height: Int
    ) {
        guard index < slots.count else { throw malformed("An object reference is out of range", at: origin) }
        switch slots[index] {
        case .beingRead:
            throw malformed("A container holds itself", at: origin)
        case .read(let value, let cost, let height):
            try checkDepth(depth + height, at: origin)
            try spend(cost, at: origin)
            return (value, height)
        case .unread:
            let entry: Int = tableStart + index * offsetWidth
            let offset: Int = Self.number(in: bytes, at: entry, width: offsetWidth)
            guard (BinaryFormat.header.count..<tableStart).contains(offset) else {
                throw malformed("An object's offset lies outside the objects", at: entry)
            }
            let before: Int = budget
            slots[index] = .beingRead
            let (value, height): (FerryPropertyListValue, Int) = try parse(at: offset, depth: depth)
            slots[index] = .read(value, cost: before - budget, height: height)
            return (value, height)
        }
    }

    private mutating func parse(at start: Int, depth: Int) throws -> (FerryPropertyListValue, height: Int) {
        try spend(Self.costOfValue, at: start)
        let kind: BinaryFormat.Kind? = BinaryFormat.Kind(rawValue: bytes[start] >> 4)
        guard kind == .array || kind == .set || kind == .dictionary else { return (try scalar(kind, at: start), 0) }
        try checkDepth(depth + 1, at: start)
        let references: Range<Int> = try content(at: start, unit: referenceWidth * (kind == .dictionary ? 2 : 1))
            .indices
        var height: Int = 0
        func child(_ place: Int) throws -> FerryPropertyListValue {
            let origin: Int = references.lowerBound + place * referenceWidth
            let child: (value: FerryPropertyListValue, height: Int) = try object(
                Self.number(in: bytes, at: origin, width: referenceWidth), referredFrom: origin, depth: depth + 1)
            height = max(height, child.height)
            return child.value
        }
        let count: Int = references.count / referenceWidth
        guard kind == .dictionary else {
            let elements: [FerryPropertyListValue] = try (0..<count).map { place in
                try within(.index(place)) { try child(place) }
            }
            return (.array(elements), height + 1)
        }
        var members: FerryMembers<FerryPropertyListValue> = [:]
        for place in 0..<count / 2 {
            guard let key = try child(place).string else {
                throw malformed("A dictionary's key is not a string", at: start)
            }
            members[key] = try within(.key(key)) { try child(count / 2 + place) }
        }
        return (.dictionary(members), height + 1)
    }

    private mutating func scalar(_ kind: BinaryFormat.Kind?, at start: Int) throws -> FerryPropertyListValue {
        let size = Int(bytes[start] & 0x0F)
        func fixed<Number: FixedWidthInteger>(_ width: Int) throws -> Number {
            FerryByteOrder.bigEndian.number(from: try slice(from: start + 1, count: width, unit: 1))
        }
        switch (kind, size) {
        case (.simple, BinaryFormat.falseSize), (.simple, BinaryFormat.trueSize):
            return .bool(size == BinaryFormat.trueSize)
        case (.simple, 0): throw malformed("The list holds a null, which property lists do not support", at: start)
        // Narrower integers are unsigned.
        case (.integer, 0...2): return .integer(try fixed(1 << size))
        case (.integer, 3): return .integer(Int128(try fixed(8) as Int64))
        case (.integer, 4):
            let integer: Int128 = try fixed(16)
            guard FerryPropertyListValue.integerRange.contains(integer) else {
                throw malformed(FerryPropertyListValue.integerTooWide, at: start)
            }
            return .integer(integer)
        case (.real, 2): return .real(Double(Float(bitPattern: try fixed(4))))
        case (.real, 3): return .real(Double(bitPattern: try fixed(8)))
        case (.date, 3): return .date(Date(timeIntervalSinceReferenceDate: Double(bitPattern: try fixed(8))))
        case (.uid, _):
            guard let uid = UInt32(exactly: try fixed(size + 1) as UInt128) else {
                throw malformed("A UID exceeds 32 bits", at: start)
            }
            return .uid(uid)
        case (.data, _): return .data(Data(UnsafeRawBufferPointer(rebasing: try content(at: start, unit: 1))))
        case (.ascii, _), (.utf16, _):
            let raw: Slice<UnsafeRawBufferPointer> = try content(at: start, unit: kind == .ascii ? 1 : 2)
            guard let text = kind == .ascii ? String(validating: raw, as: UTF8.self) : Self.utf16(raw) else {
                throw FerryPropertyListError(.invalidEncoding, "A string is not valid Unicode", offset: start)
            }
            return .string(text)
        default: throw malformed("An object has the unknown type 0x\(String(bytes[start], radix: 16))", at: start)
        }
    }

    private static func utf16(_ raw: Slice<UnsafeRawBufferPointer>) -> String {
        let units: [UInt16] = stride(from: raw.startIndex, to: raw.endIndex, by: 2).map {
            UInt16(raw[$0]) << 8 | UInt16(raw[$0 + 1])
        }
        // An NSString that was cut inside an emoji ends in half of a surrogate pair, which becomes U+FFFD.
        return String(decoding: units, as: UTF16.self)
    }

    /// The bytes of an object that starts with a count of units.
    private mutating func content(at start: Int, unit: Int) throws -> Slice<UnsafeRawBufferPointer> {
        var (count, first): (Int, Int) = (Int(bytes[start] & 0x0F), start + 1)
        if count == BinaryFormat.sizeFollows {
            guard (0x10...0x13).contains(bytes[first]) else {
                throw malformed("An object's length is not an integer", at: first)
            }
            let field: Range<Int> = try slice(from: first + 1, count: 1 << Int(bytes[first] & 0x0F), unit: 1).indices
            count = Self.number(in: bytes, at: field.lowerBound, width: field.count)
            first = field.upperBound
        }
        let content: Slice<UnsafeRawBufferPointer> = try slice(from: first, count: count, unit: unit)
        try spend(content.count, at: start)
        return content
    }

    private func slice(from start: Int, count: Int, unit: Int) throws -> Slice<UnsafeRawBufferPointer> {
        guard start <= tableStart, count <= (tableStart - start) / unit else {
            throw malformed("An object runs past the end of the objects", at: start)
        }
        return bytes[start..<start + count * unit]
    }

    private mutating func spend(_ cost: Int, at offset: Int) throws {
        budget -= cost
        guard budget < 0 else { return }
        throw FerryPropertyListError(
            .limitExceeded, "The list's shared objects expand to far more than its own size", offset: offset)
    }

    private func checkDepth(_ depth: Int, at offset: Int) throws {
        guard depth <= PathStep.maximumDepth else {
            throw FerryPropertyListError(.limitExceeded, PathStep.tooDeep, offset: offset)
        }
    }

    private func malformed(_ message: String, at offset: Int) -> FerryPropertyListError {
        FerryPropertyListError(.malformed, message, offset: offset)
    }
}
