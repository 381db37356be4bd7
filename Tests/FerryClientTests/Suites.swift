import Foundation
import Testing

enum Suites {
    static let root = ProcessInfo.processInfo.environment["FERRY_SUITES"]

    static func data(_ path: String) throws -> Data {
        try Data(contentsOf: URL(fileURLWithPath: "\(try #require(root))/\(path)"))
    }
}

extension Trait where Self == ConditionTrait {
    static var needsSuites: Self { .enabled(if: Suites.root != nil, "FERRY_SUITES is not set") }
}
