extension BuiltIn {
    static let patterns: [BuiltIn] = [
        BuiltIn("matches", [.text, .one(.string), .one(.string)], .optionalLast) {
            let text: [Unicode.Scalar] = Array(try $0.scanned(0).unicodeScalars)
            return [.boolean(try $0.pattern(flagsAt: 2).firstMatch(in: text, from: 0, payer: $0.evaluator) != nil)]
        },
        BuiltIn("tokenize", [.text, .one(.string), .one(.string)], .optionalLast) { call in
            var tokens: [Item] = []
            try call.split(by: call.pattern(flagsAt: 2)) { before, _ in
                try call.evaluator.append([.string(String(scalars: before))], to: &tokens)
            }
            return call.string(0).isEmpty ? [] : tokens
        },
        BuiltIn("replace", [.text, .one(.string), .one(.string), .one(.string)], .optionalLast, body: replace),
    ]

    private enum Replacement {
        case character(Unicode.Scalar)
        case group(Int)
    }

    private static func replace(_ call: Call) throws -> [Item] {
        let pattern: TextPattern = try call.pattern(flagsAt: 3)
        let template: [Replacement] = try template(call.scanned(2), groupCount: pattern.groupCount)
        var result = String.UnicodeScalarView()
        try call.split(by: pattern) { before, groups in
            result += before
            for piece: Replacement in groups.isEmpty ? [] : template {
                try call.evaluator.charge(1)
                switch piece {
                case .character(let scalar): result.append(scalar)
                case .group(let number) where number < groups.count:
                    try call.evaluator.charge(groups[number].count)
                    result += groups[number]
                case .group: break
                }
            }
        }
        return [.string(String(result))]
    }

    private static func template(_ text: String, groupCount: Int) throws -> [Replacement] {
        let invalid = FerryXMLQueryError(
            "FORX0004", #"In a replacement, write $ as \$ and \ as \\"#)
        var rest: Substring.UnicodeScalarView = text.unicodeScalars[...]
        var pieces: [Replacement] = []
        while let scalar = rest.popFirst() {
            switch scalar {
            case "\\":
                guard let escaped = rest.popFirst(), escaped == "\\" || escaped == "$" else { throw invalid }
                pieces.append(.character(escaped))
            case "$":
                guard var number = rest.popFirst()?.digitValue else { throw invalid }
                while let digit = rest.first?.digitValue, number * 10 + digit <= max(groupCount, 9) {
                    number = number * 10 + digit
                    rest = rest.dropFirst()
                }
                pieces.append(.group(number))
            default: pieces.append(.character(scalar))
            }
        }
        return pieces
    }
}

extension Call {
    /// The second argument, compiled. The last few are kept, since a query mostly applies one to many strings.
    fileprivate func pattern(flagsAt index: Int) throws -> TextPattern {
        let key: [UInt8] = Array(string(index).utf8) + [0xFF] + string(1).utf8
        if let known = evaluator.patterns[key] { return known }
        try evaluator.charge(16 * key.count)
        let pattern: TextPattern = try PatternCompiler.compile(string(1), flags: string(index), payer: evaluator)
        if evaluator.patterns.count == 16 { evaluator.patterns = [:] }
        evaluator.patterns[key] = pattern
        return pattern
    }

    /// Gives the text before each match in the first argument, with its groups, and then the rest with none.
    fileprivate func split(
        by pattern: TextPattern, _ body: (ArraySlice<Unicode.Scalar>, [ArraySlice<Unicode.Scalar>]) throws -> Void
    ) throws {
        guard try pattern.firstMatch(in: [], from: 0, payer: evaluator) == nil else {
            throw FerryXMLQueryError("FORX0003", "The pattern matches the empty string")
        }
        let text: [Unicode.Scalar] = Array(try scanned(0).unicodeScalars)
        var start: Int = 0
        while let groups = try pattern.firstMatch(in: text, from: start, payer: evaluator) {
            try body(text[start..<groups[0].startIndex], groups)
            start = groups[0].endIndex
        }
        try body(text[start...], [])
    }
}
