// These are inlinable because parsers in other modules call them for every byte. No byte above 0x7F is in any class.
extension UInt8 {
    @inlinable package var isDigit: Bool { self &- 0x30 < 10 }
    @inlinable package var isUppercase: Bool { self &- 0x41 < 26 }
    @inlinable package var isLowercase: Bool { self &- 0x61 < 26 }
    @inlinable package var isLetter: Bool { (self | 0x20).isLowercase }
    @inlinable package var isSpaceOrTab: Bool { self == 0x20 || self == 0x09 }

    /// Whether this is a space, tab, line feed or carriage return, which are the whitespace of both JSON and XML.
    @inlinable package var isBlank: Bool { self == 0x20 || self == 0x0A || self == 0x0D || self == 0x09 }

    @inlinable package var lowercased: UInt8 { isUppercase ? self | 0x20 : self }
}
