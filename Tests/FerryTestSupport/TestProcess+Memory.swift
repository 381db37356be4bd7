import Foundation

extension TestProcess {
    /// The bytes of address space that a process has mapped, which is what `ulimit -v` limits.
    package static func addressSpace(of pid: pid_t = getpid()) throws -> Int {
        let figures = try String(contentsOfFile: "/proc/\(pid)/statm", encoding: .utf8)
        guard let pages = Int(figures.prefix { $0 != " " }) else { throw FixtureError("statm holds \(figures)") }
        return pages * Int(getpagesize())
    }
}
