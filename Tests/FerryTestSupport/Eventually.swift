/// Polls until `condition` holds, and throws if it does not in time.
///
/// The limit is generous because it only bounds a failing test: a passing one returns at once.
package func eventually(
    _ what: String = "the condition",
    timeout: Duration = .seconds(20),
    file: String = #fileID,
    line: Int = #line,
    _ condition: () async throws -> Bool
) async throws {
    let deadline = ContinuousClock.now + timeout
    var pause = Duration.milliseconds(1)
    while true {
        // Read the clock first, so that a starved task always gets one look after the deadline.
        let isLastLook = ContinuousClock.now >= deadline
        if try await condition() { return }
        if isLastLook { throw FixtureError("\(file):\(line): waited \(timeout) for \(what)") }
        try await Task.sleep(for: pause)
        pause = min(pause * 2, .milliseconds(20))
    }
}
