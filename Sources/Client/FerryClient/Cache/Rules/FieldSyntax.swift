import FerryCore

/// Lets a `switch` match a name's bytes against literals, whatever their case, without making a string.
struct CaselessName {
    private let bytes: UnsafeRawBufferPointer

    init(_ bytes: UnsafeRawBufferPointer) { self.bytes = bytes }

    @inline(__always)
    static func ~= (literal: StaticString, name: CaselessName) -> Bool {
        name.bytes.count == literal.utf8CodeUnitCount && name.bytes.equalsIgnoringCase(literal)
    }
}

extension UnsafeRawBufferPointer {
    /// Calls `body` with each item of a comma-separated list, trimmed. A comma within quotes separates nothing.
    func forEachListItem(_ body: (UnsafeRawBufferPointer) -> Void) {
        var (start, index, isQuoted): (Int, Int, Bool) = (0, 0, false)
        while index < count {
            switch self[index] {
            case UInt8(ascii: "\""): isQuoted.toggle()
            case UInt8(ascii: "\\") where isQuoted: index += 1
            case UInt8(ascii: ",") where !isQuoted:
                body(head(index).skipping(start).trimmingSpaces)
                start = index + 1
            default: break
            }
            index += 1
        }
        body(skipping(start).trimmingSpaces)
    }
}
