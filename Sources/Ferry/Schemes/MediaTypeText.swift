import FerryCore

/// Parses and serializes a media type by WHATWG MIME Sniffing, which drops what ``ParameterizedValue`` would repair.
enum MediaTypeText {
    private static let semicolon: UInt8 = UInt8(ascii: ";")
    private static let quote: UInt8 = UInt8(ascii: "\"")
    private static let backslash: UInt8 = UInt8(ascii: "\\")

    /// The type in its standard spelling, or nil if it is not one.
    static func normalized(_ text: ArraySlice<UInt8>) -> String? {
        var rest: ArraySlice<UInt8> = text.trimmingSpaces
        let essence: ArraySlice<UInt8> = rest.take { $0 != semicolon }.trimmingSpaces
        let halves: [ArraySlice<UInt8>] = essence.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false)
        guard halves.count == 2, halves.allSatisfy(isToken) else { return nil }

        var result: [UInt8] = essence.map(\.lowercased)
        var names: Set<[UInt8]> = []
        while rest.popFirst() != nil {
            rest = rest.drop(while: \.isSpaceOrTab)
            let name: [UInt8] = rest.take { $0 != semicolon && $0 != UInt8(ascii: "=") }.map(\.lowercased)
            guard rest.first == UInt8(ascii: "=") else { continue }
            rest = rest.dropFirst()
            guard let value = takeValue(from: &rest), isToken(name[...]), names.insert(name).inserted else { continue }
            result += [semicolon] + name + [UInt8(ascii: "=")]
            result += isToken(value[...]) ? value : quoted(value)
        }
        return String(decoding: result, as: UTF8.self)
    }

    private static func takeValue(from rest: inout ArraySlice<UInt8>) -> [UInt8]? {
        guard rest.first == quote else {
            var value: ArraySlice<UInt8> = rest.take { $0 != semicolon }
            while value.last?.isSpaceOrTab == true { value.removeLast() }
            return value.isEmpty ? nil : Array(value)
        }
        rest = rest.dropFirst()
        var value: [UInt8] = []
        while let byte = rest.popFirst(), byte != quote {
            value.append(byte == backslash ? rest.popFirst() ?? byte : byte)
        }
        rest = rest.drop { $0 != semicolon }
        return value
    }

    private static func quoted(_ value: [UInt8]) -> [UInt8] {
        let escaped: [UInt8] = value.flatMap { $0 == quote || $0 == backslash ? [backslash, $0] : [$0] }
        return [quote] + escaped + [quote]
    }

    private static func isToken(_ bytes: ArraySlice<UInt8>) -> Bool { bytes.withUnsafeBytes(\.isToken) }
}
