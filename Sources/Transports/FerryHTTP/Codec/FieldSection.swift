import FerryCore

/// Builds a message's header or trailer fields from their lines.
///
/// A request must be exact. A response may be as sloppy as small devices make it, where its meaning stays clear.
struct FieldSection {
    private var fields = FerryHeaders()
    private var lastFieldStart: Int?
    private(set) var count: Int = 0

    mutating func add(line: UnsafeRawBufferPointer, isStrict: Bool) throws(FerryError) {
        guard line.find(0) != nil || line.find(0x0D) != nil else { return try add(cleanLine: line, isStrict: isStrict) }
        if isStrict { throw .malformed("A header field holds a NUL or a stray carriage return") }
        // RFC 9110 5.5 lets a recipient put spaces in their place.
        let cleaned: UnsafeMutableRawBufferPointer = .allocate(byteCount: line.count, alignment: 1)
        defer { cleaned.deallocate() }
        cleaned.copyBytes(from: line.lazy.map { $0 == 0 || $0 == 0x0D ? 0x20 : $0 })
        try add(cleanLine: UnsafeRawBufferPointer(cleaned), isStrict: isStrict)
    }

    mutating func take() -> FerryHeaders {
        defer { self = FieldSection() }
        return fields
    }

    private mutating func add(cleanLine line: UnsafeRawBufferPointer, isStrict: Bool) throws(FerryError) {
        if line[0].isSpaceOrTab {
            if isStrict { throw .malformed("A header field is folded over two lines") }
            if let lastFieldStart { fields.unfold(line.trimmingSpaces, ontoFieldAt: lastFieldStart) }
            return
        }
        var nameLength: Int = 0
        for byte in line {
            guard byte.isTokenByte else { break }
            nameLength &+= 1
        }
        var colon: Int = nameLength
        while !isStrict, colon < line.count, line[colon].isSpaceOrTab { colon += 1 }
        guard nameLength > 0, colon < line.count, line[colon] == UInt8(ascii: ":") else {
            if isStrict { throw .malformed("A header line is not in the form name: value") }
            lastFieldStart = nil
            return
        }
        if count == 0 { fields.reserveBytes(960) }
        count += 1
        lastFieldStart = fields.byteCount
        fields.appendChecked(name: line.head(nameLength), value: line.skipping(colon + 1).trimmingSpaces)
    }
}
