import Ferry
import Testing

/// The `FerryError` that `work` throws, if any.
func failure(of work: () async throws -> some Any) async -> FerryError? {
    do {
        _ = try await work()
        return nil
    } catch {
        return error as? FerryError
    }
}

/// The error that `work` must throw.
func requireFailure<Value>(
    sourceLocation: SourceLocation = #_sourceLocation, of work: () async throws -> Value
) async throws -> FerryError {
    var thrown: FerryError?
    do { _ = try await work() } catch let error as FerryError { thrown = error }
    return try #require(thrown, "nothing was thrown", sourceLocation: sourceLocation)
}

/// The `FerryError` that `work` must throw.
@discardableResult
func failure(
    _ code: FerryError.Code, reachedServer: Bool? = nil, sourceLocation: SourceLocation = #_sourceLocation,
    _ work: () async throws -> Any
) async throws -> FerryError {
    var thrown: FerryError?
    do { _ = try await work() } catch let error as FerryError { thrown = error }
    let error = try #require(thrown, "expected \(code)", sourceLocation: sourceLocation)
    #expect(error.code == code, "\(error)", sourceLocation: sourceLocation)
    if let reachedServer { #expect(error.mayHaveReachedServer == reachedServer, sourceLocation: sourceLocation) }
    return error
}
