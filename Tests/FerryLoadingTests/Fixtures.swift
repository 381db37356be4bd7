import Ferry
import FerryTesting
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

func url(_ text: String) throws -> URL { try #require(URL(string: text)) }

func makeSession(
    _ transport: (any FerryTransport)? = nil, _ change: (inout FerrySession.Configuration) -> Void = { _ in }
) -> FerrySession {
    var configuration = FerrySession.Configuration()
    configuration.transport = transport
    change(&configuration)
    return FerrySession(configuration: configuration)
}

/// The error that `work` must throw.
func failure<Value>(
    sourceLocation: SourceLocation = #_sourceLocation, of work: () async throws -> Value
) async throws -> FerryError {
    var thrown: FerryError?
    do { _ = try await work() } catch let error as FerryError { thrown = error }
    return try #require(thrown, "nothing was thrown", sourceLocation: sourceLocation)
}
