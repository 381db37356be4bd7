/// A compiled regular expression of XQuery's dialect.
///
/// Swift's `Regex` has another syntax and cannot be stopped. This one backtracks on the heap and charges each step to
/// the query's budget.
struct TextPattern {
    /// Jumps are relative, so that a piece of a program can be copied.
    enum Instruction {
        /// `cost` is how many tests `accepts` may make.
        case character(cost: Int, accepts: (Unicode.Scalar) -> Bool)
        /// Goes one way, and on failure the other.
        case fork(first: Int, second: Int)
        case jump(Int)
        /// Notes the position in a register. Group n has the registers 2n and 2n + 1.
        case save(Int)
        /// Skips the next instruction if the position is the one saved, which ends a loop that matched nothing.
        case skipIfStill(Int)
        case start(ofLine: Bool)
        case end(ofLine: Bool)
    }

    private enum Undo {
        case resume(counter: Int, position: Int)
        case restore(register: Int, value: Int)
    }

    let program: [Instruction]
    let groupCount: Int
    let registerCount: Int

    /// The whole match, then each group.
    func firstMatch(in text: [Unicode.Scalar], from offset: Int, payer: Evaluator) throws -> [ArraySlice<
        Unicode.Scalar
    >]? {
        try payer.charge(registerCount)
        var registers: [Int] = Array(repeating: -1, count: registerCount)
        var trail: [Undo] = []
        for start: Int in offset...text.count {
            trail.append(.resume(counter: 0, position: start))
            while let undo = trail.popLast() {
                switch undo {
                case .restore(let register, let value): registers[register] = value
                case .resume(let counter, let position):
                    guard let end = try run(from: counter, at: position, text, &registers, &trail, payer) else {
                        continue
                    }
                    (registers[0], registers[1]) = (start, end)
                    return (0...groupCount).map {
                        let (first, last): (Int, Int) = (registers[2 * $0], registers[2 * $0 + 1])
                        return first >= 0 && first <= last ? text[first..<last] : []
                    }
                }
            }
        }
        return nil
    }

    /// Follows one path through the program, and gives where the match ends if the path reaches the end.
    private func run(
        from counter: Int, at position: Int, _ text: [Unicode.Scalar], _ registers: inout [Int], _ trail: inout [Undo],
        _ payer: Evaluator
    ) throws -> Int? {
        var (counter, position): (Int, Int) = (counter, position)
        while counter < program.count {
            try payer.charge(2)
            var distance: Int = 1
            switch program[counter] {
            case .character(let cost, let accepts):
                try payer.charge(cost)
                guard position < text.count, accepts(text[position]) else { return nil }
                position += 1
            case .fork(let first, let second):
                trail.append(.resume(counter: counter + second, position: position))
                distance = first
            case .jump(let offset): distance = offset
            case .save(let register):
                trail.append(.restore(register: register, value: registers[register]))
                registers[register] = position
            case .skipIfStill(let register): distance = registers[register] == position ? 2 : 1
            case .start(let ofLine):
                guard position == 0 || ofLine && text[position - 1] == "\n" && position < text.count else { return nil }
            case .end(let ofLine):
                let endsLine: Bool = position < text.count ? text[position] == "\n" : text.last != "\n"
                guard ofLine ? endsLine : position == text.count else { return nil }
            }
            counter += distance
        }
        return position
    }
}
