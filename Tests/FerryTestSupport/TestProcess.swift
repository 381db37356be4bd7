import Foundation

/// Facts about the process that runs the tests.
package enum TestProcess {
    /// An executable built beside the tests. The test target must depend on its target.
    package static func builtProduct(_ name: String) throws -> URL {
        let bundle = URL(fileURLWithPath: try FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe"))
        let product = bundle.deletingLastPathComponent().appendingPathComponent(name)
        guard FileManager.default.isExecutableFile(atPath: product.path) else {
            throw FixtureError("\(product.path) is not built: make the test target depend on it")
        }
        return product
    }

    /// What each open descriptor refers to, such as a path or `socket:[1234]`.
    ///
    /// Tests that run in parallel share these. For an exact count, use an exit test or a child process.
    package static func openDescriptors(of pid: pid_t = getpid()) throws -> [Int32: String] {
        let directory = "/proc/\(pid)/fd"
        var targets: [Int32: String] = [:]
        for name in try FileManager.default.contentsOfDirectory(atPath: directory) {
            // The descriptor that listed the directory is closed by now, and so drops out.
            guard let descriptor = Int32(name) else { continue }
            targets[descriptor] = try? FileManager.default.destinationOfSymbolicLink(atPath: "\(directory)/\(name)")
        }
        return targets
    }

    package static func openDescriptorCount(of pid: pid_t = getpid()) throws -> Int {
        try openDescriptors(of: pid).count
    }
}
