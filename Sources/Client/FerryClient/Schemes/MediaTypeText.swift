import FerryCore

/// Parses and serializes a media type by WHATWG MIME Sniffing, which drops what ``ParameterizedValue`` would repair.
enum MediaTypeText {
    private static let semicolon = UInt8(ascii: ";")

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
            result += isToken(value[...]) ? value : value.asQuotedString
        }
        return String(decoding: result, as: UTF8.self)
    }

    private static func takeValue(from rest: inout ArraySlice<UInt8>) -> [UInt8]? {
        guard let content = rest.takeQuotedString() else {
            var value: ArraySlice<UInt8> = rest.take { $0 != semicolon }
            while value.last?.isSpaceOrTab == true { value.removeLast() }
            return value.isEmpty ? nil : Array(value)
        }
        rest = rest.drop { $0 != semicolon }
        return content
    }

    private static func isToken(_ bytes: ArraySlice<UInt8>) -> Bool { bytes.withUnsafeBytes(\.isToken) }
}
