import Foundation

/// The public conformance suites, which lie outside the project in the folder that `FERRY_SUITES` names.
package enum PublicSuites {
    private static let root = ProcessInfo.processInfo.environment["FERRY_SUITES"].map { URL(fileURLWithPath: $0) }

    package static var areAvailable: Bool { root != nil }

    /// The files in a suite's folder, by name.
    package static func files(in folder: String) throws -> [String: URL] {
        guard let directory = root?.appendingPathComponent(folder) else {
            throw FixtureError("FERRY_SUITES is not set")
        }
        let names = try FileManager.default.contentsOfDirectory(atPath: directory.path)
        return Dictionary(uniqueKeysWithValues: names.map { ($0, directory.appendingPathComponent($0)) })
    }
}
