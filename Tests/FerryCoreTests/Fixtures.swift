import FerryCore
import Foundation
import Testing

func url(_ text: String) throws -> URL { try #require(URL(string: text)) }

/// The code of the `FerryError` that `work` throws, or nil if it succeeds.
func code<Value>(of work: () async throws -> Value) async throws -> FerryError.Code? {
    do {
        _ = try await work()
        return nil
    } catch let error as FerryError {
        return error.code
    }
}
