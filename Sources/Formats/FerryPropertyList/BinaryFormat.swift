/// The layout of `bplist00`: the header, the objects, a table of their offsets, and a trailer that describes the table.
enum BinaryFormat {
    static let header: [UInt8] = Array("bplist00".utf8)
    static let trailerLength: Int = 32

    /// The upper four bits of an object's first byte. The lower four give a size, or 15 if an integer with it follows.
    enum Kind: UInt8 {
        case simple = 0x0
        case integer = 0x1
        case real = 0x2
        case date = 0x3
        case data = 0x4
        case ascii = 0x5
        case utf16 = 0x6
        case uid = 0x8
        case array = 0xA
        case set = 0xC
        case dictionary = 0xD
    }

    static let falseSize: Int = 8
    static let trueSize: Int = 9
    static let sizeFollows: Int = 15
}
