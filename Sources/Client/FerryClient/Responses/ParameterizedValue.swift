import FerryCore

/// A header value of the form `type; name=value; name="quoted"` (RFC 9110 5.6.6), read as leniently as browsers do.
package struct ParameterizedValue: Sendable {
    /// What stands before the parameters, in lower case. Empty if the value starts with a parameter.
    package private(set) var type: String = ""
    /// In order, with names in lower case and values unquoted. A name without `=` has an empty value.
    package private(set) var parameters: [(name: String, value: String)] = []

    package init(_ text: String) {
        // Bytes, since a combining mark would make one character with the delimiter before it.
        var rest: ArraySlice<UInt8> = Array(text.utf8)[...]
        var isFirst: Bool = true
        while !rest.isEmpty {
            let name: String = Self.take(from: &rest, until: ";=").lowercased()
            if rest.popFirst() == UInt8(ascii: "=") {
                let value: String = Self.takeValue(from: &rest)
                if !name.isEmpty { parameters.append((name, value)) }
            } else if isFirst {
                type = name
            } else if !name.isEmpty {
                parameters.append((name, ""))
            }
            isFirst = false
        }
    }

    /// The value of the first parameter called `name`, which is given in lower case.
    package subscript(name: String) -> String? { parameters.first { $0.name == name }?.value }

    /// Takes a value and the semicolon after it. A quote that is never closed runs to the end.
    private static func takeValue(from rest: inout ArraySlice<UInt8>) -> String {
        defer { rest = rest.drop { $0 != UInt8(ascii: ";") }.dropFirst() }
        rest = rest.drop(while: \.isSpaceOrTab)
        guard let value = rest.takeQuotedString() else { return take(from: &rest, until: ";") }
        return String(decoding: value, as: UTF8.self)
    }

    private static func take(from rest: inout ArraySlice<UInt8>, until delimiters: String) -> String {
        String(decoding: rest.take { !delimiters.utf8.contains($0) }.trimmingSpaces, as: UTF8.self)
    }
}
