/// Compiles the regular expressions of XQuery 1.0's functions (Functions and Operators 7.6.1).
struct PatternCompiler {
    private typealias Code = [TextPattern.Instruction]
    private typealias Test = (Unicode.Scalar) -> Bool

    private enum Member {
        case single(Unicode.Scalar)
        case set(Test)
    }

    private static let maximumSize: Int = 100_000

    private var rest: ArraySlice<Unicode.Scalar>
    private let flags: String
    private let payer: Evaluator
    private var groupCount: Int = 0
    /// Loops take registers after those of the groups, of which there cannot be more than parentheses.
    private var registerCount: Int
    private var depth: Int = 0

    static func compile(_ pattern: String, flags: String, payer: Evaluator) throws -> TextPattern {
        guard flags.allSatisfy("smix".contains) else {
            throw FerryXMLQueryError("FORX0001", "The flags of a pattern are s, m, i and x, not \"\(flags.excerpt())\"")
        }
        let scalars: [Unicode.Scalar] = flags.contains("x") ? withoutSpace(pattern) : Array(pattern.unicodeScalars)
        var compiler = PatternCompiler(
            rest: scalars[...], flags: String(Set(flags)), payer: payer,
            registerCount: 2 + 2 * scalars.count { $0 == "(" })
        let program: Code = try compiler.alternatives()
        guard compiler.rest.isEmpty else { throw invalid("a ) has no (") }
        return TextPattern(program: program, groupCount: compiler.groupCount, registerCount: compiler.registerCount)
    }

    private static func withoutSpace(_ pattern: String) -> [Unicode.Scalar] {
        var (classDepth, isEscaped): (Int, Bool) = (0, false)
        return pattern.unicodeScalars.filter { scalar in
            guard classDepth > 0 || !scalar.isXMLSpace else { return false }
            if !isEscaped { classDepth += scalar == "[" ? 1 : scalar == "]" ? -1 : 0 }
            isEscaped = !isEscaped && scalar == "\\"
            return true
        }
    }

    private static func invalid(_ reason: String) -> FerryXMLQueryError {
        FerryXMLQueryError("FORX0002", "The pattern is not valid: \(reason)")
    }

    private mutating func skip(_ scalar: Unicode.Scalar) -> Bool { rest.first == scalar && rest.popFirst() != nil }

    private mutating func descend() throws {
        depth += 1
        guard depth <= FerryXMLQueryLimits.maximumNesting else {
            throw FerryXMLQueryError.limit("The pattern nests more than \(FerryXMLQueryLimits.maximumNesting) deep")
        }
        try payer.stack.check()
    }

    private func append(_ piece: Code, to code: inout Code) throws {
        try payer.charge(1 + 2 * piece.count)
        code += piece
        guard code.count <= Self.maximumSize else {
            throw FerryXMLQueryError.limit("The pattern expands to more than \(Self.maximumSize) steps")
        }
    }

    private mutating func alternatives() throws -> Code {
        try descend()
        defer { depth -= 1 }
        var code: Code = []
        var exits: [Int] = []
        while true {
            var branch: Code = []
            while let next = rest.first, next != "|", next != ")" { try append(repeated(atom()), to: &branch) }
            guard skip("|") else {
                try append(branch, to: &code)
                for exit: Int in exits { code[exit] = .jump(code.count - exit) }
                return code
            }
            try append([.fork(first: 1, second: branch.count + 2)] + branch + [.jump(0)], to: &code)
            exits.append(code.count - 1)
        }
    }

    private mutating func repeated(_ atom: Code) throws -> Code {
        guard let (least, most) = try bounds() else { return atom }
        let isLazy: Bool = skip("?")
        func fork(past distance: Int) -> TextPattern.Instruction {
            isLazy ? .fork(first: distance, second: 1) : .fork(first: 1, second: distance)
        }
        var code: Code = []
        for _ in 0..<least { try append(atom, to: &code) }
        guard let most else {
            registerCount += 1
            let loop: Code =
                [.save(registerCount - 1)] + atom + [.skipIfStill(registerCount - 1), .jump(-atom.count - 3)]
            return code + [fork(past: loop.count + 1)] + loop
        }
        for done: Int in least..<most { try append([fork(past: (most - done) * (atom.count + 1))] + atom, to: &code) }
        return code
    }

    private mutating func bounds() throws -> (least: Int, most: Int?)? {
        if skip("?") { return (0, 1) }
        if skip("*") { return (0, nil) }
        if skip("+") { return (1, nil) }
        guard skip("{") else { return nil }
        let least: Int? = number()
        let most: Int? = skip(",") ? number() : least
        guard let least, least <= most ?? least, skip("}") else {
            throw Self.invalid("a repeat count in braces is malformed")
        }
        return (least, most)
    }

    private mutating func number() -> Int? {
        let digits: ArraySlice<Unicode.Scalar> = rest.prefix(while: \.isDigit)
        rest = rest.dropFirst(digits.count)
        return digits.isEmpty ? nil : Int(Int32(String(scalars: digits)) ?? .max)
    }

    private mutating func atom() throws -> Code {
        let length: Int = rest.count
        let test: Test
        switch rest.popFirst() {
        case "(":
            if rest.first == "?" {
                throw FerryXMLQueryError.unsupported("A group that starts with (?", standardCode: "FORX0002")
            }
            groupCount += 1
            let group: Int = groupCount
            let inner: Code = try alternatives()
            guard skip(")") else { throw Self.invalid("a ( is never closed") }
            return [.save(2 * group)] + inner + [.save(2 * group + 1)]
        case "^": return [.start(ofLine: flags.contains("m"))]
        case "$": return [.end(ofLine: flags.contains("m"))]
        case ".": test = flags.contains("s") ? { _ in true } : { $0 != "\n" && $0 != "\r" }
        case "[": test = try characterClass()
        case "\\": test = self.test(try escape())
        case let scalar? where !"?*+{}]".unicodeScalars.contains(scalar): test = range(scalar...scalar)
        default: throw Self.invalid("one of ? * + { } ] needs a backslash")
        }
        return [.character(cost: (length - rest.count) * (flags.contains("i") ? 8 : 1) / 2, accepts: test)]
    }

    private mutating func characterClass() throws -> Test {
        try descend()
        defer { depth -= 1 }
        let isNegated: Bool = skip("^")
        var tests: [Test] = []
        var excluded: Test?
        while tests.isEmpty || !skip("]") {
            guard excluded == nil else { throw Self.invalid("a subtraction must end its class") }
            if !tests.isEmpty, rest.starts(with: ["-", "["]) {
                rest = rest.dropFirst(2)
                excluded = try characterClass()
                continue
            }
            let first: Member = try member()
            if case .single(let low) = first, !rest.starts(with: ["-", "]"]), !rest.starts(with: ["-", "["]), skip("-")
            {
                guard case .single(let high) = try member(), low <= high else {
                    throw Self.invalid("a character range is malformed")
                }
                tests.append(range(low...high))
            } else {
                tests.append(test(first))
            }
        }
        return { [tests, excluded] scalar in tests.contains { $0(scalar) } != isNegated && excluded?(scalar) != true }
    }

    private mutating func member() throws -> Member {
        guard let scalar = rest.popFirst(), scalar != "[", scalar != "]" else {
            throw Self.invalid("a character class is malformed")
        }
        return scalar == "\\" ? try escape() : .single(scalar)
    }

    private mutating func escape() throws -> Member {
        guard let letter = rest.popFirst() else { throw Self.invalid("it ends with a backslash") }
        let test: Test
        switch letter {
        case "n": return .single("\n")
        case "r": return .single("\r")
        case "t": return .single("\t")
        case _ where #"\|.?*+(){}-[]^$"#.unicodeScalars.contains(letter): return .single(letter)
        case "1"..."9": throw FerryXMLQueryError.unsupported("A back-reference in a pattern")
        case "s", "S": test = \.isXMLSpace
        case "d", "D": test = { $0.properties.generalCategory == .decimalNumber }
        case "w", "W": test = { !"PZC".utf8.contains($0.category.utf8.first ?? 0) }
        case "i", "I": test = { $0.isNameStart || $0 == ":" }
        case "c", "C": test = { $0.isNamePart || $0 == ":" }
        case "p", "P": test = try category()
        default: throw Self.invalid("there is no \\\(String(letter).excerpt())")
        }
        return .set(letter.properties.isUppercase ? { !test($0) } : test)
    }

    private mutating func category() throws -> Test {
        guard skip("{"), let end = rest.firstIndex(of: "}") else { throw Self.invalid("\\p needs a name in braces") }
        let name = String(scalars: rest[..<end])
        rest = rest[end...].dropFirst()
        if name.starts(with: "Is") { throw FerryXMLQueryError.unsupported("A Unicode block in a pattern") }
        guard !name.isEmpty, Unicode.Scalar.categories.values.contains(where: { $0.starts(with: name) }) else {
            throw Self.invalid("there is no category \(name.excerpt())")
        }
        return { $0.category.utf8.starts(with: name.utf8) }
    }

    private func test(_ member: Member) -> Test {
        switch member {
        case .single(let scalar): range(scalar...scalar)
        case .set(let test): test
        }
    }

    private func range(_ range: ClosedRange<Unicode.Scalar>) -> Test {
        guard flags.contains("i") else { return range.contains }
        return { scalar in
            range.contains(scalar)
                || [scalar.properties.lowercaseMapping, scalar.properties.uppercaseMapping].contains {
                    $0.unicodeScalars.count == 1 && $0.unicodeScalars.allSatisfy(range.contains)
                }
        }
    }
}

extension Unicode.Scalar {
    fileprivate static let categories: [Unicode.GeneralCategory: String] = [
        .uppercaseLetter: "Lu", .lowercaseLetter: "Ll", .titlecaseLetter: "Lt", .modifierLetter: "Lm",
        .otherLetter: "Lo", .nonspacingMark: "Mn", .spacingMark: "Mc", .enclosingMark: "Me", .decimalNumber: "Nd",
        .letterNumber: "Nl", .otherNumber: "No", .connectorPunctuation: "Pc", .dashPunctuation: "Pd",
        .openPunctuation: "Ps", .closePunctuation: "Pe", .initialPunctuation: "Pi", .finalPunctuation: "Pf",
        .otherPunctuation: "Po", .mathSymbol: "Sm", .currencySymbol: "Sc", .modifierSymbol: "Sk", .otherSymbol: "So",
        .spaceSeparator: "Zs", .lineSeparator: "Zl", .paragraphSeparator: "Zp", .control: "Cc", .format: "Cf",
        .privateUse: "Co", .unassigned: "Cn",
    ]

    fileprivate var category: String { Self.categories[properties.generalCategory] ?? "Cn" }
}
