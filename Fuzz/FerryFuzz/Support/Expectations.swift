import Glibc

func expect(_ holds: Bool, _ claim: @autoclosure () -> String, file: StaticString = #fileID, line: UInt = #line) {
    if !holds { report(claim(), file: file, line: line) }
}

func expectEqual<Value: Equatable>(
    _ one: Value, _ other: Value, _ claim: String, file: StaticString = #fileID, line: UInt = #line
) {
    if one != other { report("\(claim)\n\(one)\n\(other)", file: file, line: line) }
}

/// For a step that must not fail, such as reading what was just written.
func expectSuccess<Value>(
    _ claim: String, file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> Value
) -> Value {
    do { return try body() } catch { report("\(claim)\n\(error)", file: file, line: line) }
}

/// Keeps the optimizer from dropping work whose only check is that it ends.
@inline(never) @_optimize(none)
func use(_ values: Any?...) {}

private func report(_ claim: String, file: StaticString, line: UInt) -> Never {
    let text: String = "Not true, at \(file):\(line): \(claim)\n"
    _ = write(STDERR_FILENO, text, text.utf8.count)
    abort()
}
