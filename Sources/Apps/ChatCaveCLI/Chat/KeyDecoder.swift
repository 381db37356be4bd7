/// What a key asks for.
enum Key: Equatable {
    case text(Unicode.Scalar)
    case enter, backspace, delete, left, right, home, end
    case eraseWord, eraseToStart, eraseToEnd
    case endOfInput, suspend
}

/// Turns a terminal's bytes into keys, however they are split. Sequences that it does not know are dropped whole.
struct KeyDecoder {
    private static let escape: UInt8 = 0x1B
    private static let longestSequence: Int = 32
    private static let controls: [UInt8: Key] = [
        0x01: .home, 0x02: .left, 0x04: .endOfInput, 0x05: .end, 0x06: .right, 0x08: .backspace, 0x09: .text("\t"),
        0x0A: .enter, 0x0B: .eraseToEnd, 0x0D: .enter, 0x15: .eraseToStart, 0x17: .eraseWord, 0x1A: .suspend,
        0x7F: .backspace,
    ]
    /// Escape sequences, keyed by the bytes after ESC.
    private static let sequences: [String: Key] = [
        "[C": .right, "[D": .left, "[H": .home, "[F": .end, "OC": .right, "OD": .left, "OH": .home, "OF": .end,
        "[1~": .home, "[3~": .delete, "[4~": .end, "[7~": .home, "[8~": .end,
    ]

    /// The start of an escape sequence, or of a character.
    private var pending: [UInt8] = []
    /// Between the marks of a bracketed paste, where a line break is text.
    private var isPasting: Bool = false

    mutating func decode(_ bytes: some Sequence<UInt8>) -> [Key] { bytes.compactMap { take($0) } }

    private mutating func take(_ byte: UInt8) -> Key? {
        if pending.first == Self.escape { return continueSequence(with: byte) }
        guard byte < 0x80 else { return continueCharacter(with: byte) }
        pending = byte == Self.escape ? [byte] : []
        guard byte < 0x20 || byte == 0x7F else { return .text(Unicode.Scalar(byte)) }
        guard isPasting else { return Self.controls[byte] }
        return Self.controls[byte] == .enter ? .text("\n") : byte == 0x09 ? .text("\t") : nil
    }

    private mutating func continueSequence(with byte: UInt8) -> Key? {
        if pending.count == 1, !"[O".utf8.contains(byte) {
            // Alt-Enter inserts a line break. Before any other byte, ESC is a separate key press and is ignored.
            pending = []
            return Self.controls[byte] == .enter ? .text("\n") : take(byte)
        }
        pending.append(byte)
        guard pending.count > 2, !(0x20...0x3F).contains(byte) || pending.count == Self.longestSequence else {
            return nil
        }
        let name = String(decoding: pending.dropFirst(), as: UTF8.self)
        pending = []
        if name == "[200~" || name == "[201~" { isPasting = name == "[200~" }
        return Self.sequences[name]
    }

    private mutating func continueCharacter(with byte: UInt8) -> Key? {
        if !UTF8.isContinuation(byte) || pending.count == 4 { pending = [] }
        pending.append(byte)
        guard let scalar = String(validating: pending, as: UTF8.self)?.unicodeScalars.first else { return nil }
        pending = []
        return .text(scalar)
    }
}
