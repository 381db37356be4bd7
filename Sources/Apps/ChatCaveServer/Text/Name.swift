import FerryCore

/// The name of a chatter or a room: in NFC, with single spaces between its words, and with nothing invisible in it.
struct Name: Sendable {
    let text: String

    init(_ typed: String) throws(Problem) {
        let scalars: [Unicode.Scalar] = Array(Self.trim(typed).unicodeScalars)
        guard scalars.contains(where: { !$0.isInvisible && !$0.properties.isWhitespace }) else {
            throw Problem(422, "The name is blank")
        }
        for (index, scalar) in scalars.enumerated() {
            guard scalar.properties.generalCategory != .control, !Character(scalar).isNewline else {
                throw Problem(422, "The name holds a control character")
            }
            guard !scalar.isInvisible || Self.shapesItsNeighbours(at: index, in: scalars) else {
                let digits = String(scalar.value, radix: 16, uppercase: true)
                let padding = String(repeating: "0", count: max(0, 4 - digits.count))
                throw Problem(422, "The name holds the invisible character U+\(padding)\(digits)")
            }
        }
        text = Self.joinWords(scalars).precomposed
        guard Limits.nameLength.contains(text.unicodeScalars.count) else {
            throw Problem(422, "The name must have at most \(Limits.nameLength.upperBound) characters")
        }
    }

    /// The normalized name. A new chatter's key must be unused, and a new room's must differ from that of every room
    /// that its creator can see, except direct rooms.
    var key: String { Self.key(for: text) }

    /// Normalizes away differences of case, width, spacing, Unicode composition and invisible characters.
    ///
    /// Keys are stored, so a change to this needs a migration.
    static func key(for typed: String) -> String {
        let visible: [Unicode.Scalar] = typed.lowercased().unicodeScalars.filter { !$0.isInvisible }.map(\.narrowed)
        // Converting to upper case and back folds ß to ss, and ς to σ.
        return joinWords(visible).precomposed.uppercased().lowercased().precomposed
    }

    /// The `folded_name` of a chatter, which tells apart the accounts from version 1 whose names have one key.
    static func spelling(of typed: String) -> String { trim(typed).lowercased() }

    /// Whether the scalar is a selector or a joiner in a place where emoji, Arabic or an Indic script needs one.
    private static func shapesItsNeighbours(at index: Int, in scalars: [Unicode.Scalar]) -> Bool {
        guard index > 0 else { return false }
        let before: Unicode.Scalar = scalars[index - 1]
        let after: Unicode.Scalar = index + 1 < scalars.count ? scalars[index + 1] : " "
        let isInJoiningScript: Bool = (0x0600...0x0DFF).contains(before.value) && !before.isInvisible
        switch scalars[index].value {
        case 0xFE0E, 0xFE0F: return before.properties.isEmoji && (!before.isASCII || after.value == 0x20E3)
        case 0x200C: return isInJoiningScript
        case 0x200D: return isInJoiningScript || (after.isPictograph && (before.isPictograph || before.value == 0xFE0F))
        default: return false
        }
    }

    private static func joinWords(_ scalars: [Unicode.Scalar]) -> String {
        String(
            String.UnicodeScalarView(scalars.split(whereSeparator: \.properties.isWhitespace).joined(separator: [" "])))
    }

    private static func trim(_ typed: String) -> String {
        var scalars: Substring.UnicodeScalarView = typed[...].unicodeScalars.drop(while: \.properties.isWhitespace)
        while scalars.last?.properties.isWhitespace == true { scalars = scalars.dropLast() }
        return String(String.UnicodeScalarView(scalars))
    }
}

extension String {
    /// The text in NFC. The standard library has no other API for this, and Foundation's needs ICU.
    fileprivate var precomposed: String { String(decoding: _nfcCodeUnits, as: UTF8.self) }
}
