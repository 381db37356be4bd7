/// Converts keys between `snake_case` and `camelCase` as Foundation does. Only ASCII letters change case.
enum SnakeCase {
    /// Hands `emit` the bytes of the key in camel case, until it returns false. Outer underscores stay.
    @discardableResult
    static func camelCase(_ key: UnsafeRawBufferPointer, emit: (UInt8) -> Bool) -> Bool {
        let first: Int = key.firstIndex { $0 != .underscore } ?? 0
        let last: Int = key.lastIndex { $0 != .underscore } ?? -1
        guard first < last, key[first..<last].contains(.underscore) else { return key.allSatisfy(emit) }
        var isFirstWord: Bool = true
        var followsLetter: Bool = false
        for (index, byte) in key.enumerated() {
            let isLetter: Bool = byte.isLetter
            if byte == .underscore, index > first, index < last {
                isFirstWord = false
            } else if !emit(!isLetter ? byte : isFirstWord || followsLetter ? byte | 0x20 : byte & ~0x20) {
                return false
            }
            followsLetter = isLetter || byte >= 0x80
        }
        return true
    }

    static func camelCase(_ key: String) -> String {
        var (key, bytes): (String, [UInt8]) = (key, [])
        key.withUTF8 {
            _ = camelCase(UnsafeRawBufferPointer($0)) { byte in
                bytes.append(byte)
                return true
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// A run of capitals is one word: `myURLValue` gives `my_url_value`.
    static func snakeCase(_ key: String) -> String {
        let source: [UInt8] = Array(key.utf8)
        var bytes: [UInt8] = []
        for (index, byte) in source.enumerated() {
            if byte.isUppercase, index > 0 {
                let endsRun: Bool = index + 1 < source.count && source[index + 1].isLowercase
                if !source[index - 1].isUppercase || endsRun { bytes.append(.underscore) }
            }
            bytes.append(byte.lowercased)
        }
        return String(decoding: bytes, as: UTF8.self)
    }
}

/// Marks dictionaries, whose keys are data and so are exempt from the key strategies.
protocol AnyDictionary {}

extension Dictionary: AnyDictionary {}
