import Glibc

/// Runs Ferry against a misbehaving server on loopback, and fails if Ferry does not do as each step says.
@main
enum Tour {
    /// A new step is one more line here.
    private static let steps: [Step] = [
        .decodesJSON,
        .streamsWithoutGrowing,
        .keepsTheGoodFile,
        .refusesCutGzip,
        .refusesTwoLengths,
        .timesOut,
        .cancels,
        .retriesOnlyWhatIsSafe,
        .keepsCredentialsHome,
        .leavesRedirectLoop,
        .refusesStranger,
    ]

    static func main() async {
        say("A tour of Ferry. Each step runs now, against a scripted server on 127.0.0.1.")
        var failures: Int = 0
        for (index, step) in steps.enumerated() {
            say("\n\(index + 1). \(step.title)")
            do {
                try await step.perform()
            } catch {
                failures += 1
                say("   FAILED  \(error)")
            }
        }
        guard failures == 0 else {
            say("\n\(failures) of \(steps.count) steps FAILED.")
            exit(1)
        }
        say("\nAll \(steps.count) steps went as described. Next, try: scripts/run get --help")
    }
}

/// Prints a line at once, also into a pipe.
func say(_ line: String) {
    print(line)
    fflush(nil)
}
