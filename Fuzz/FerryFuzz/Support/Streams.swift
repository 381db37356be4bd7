import Glibc
import Synchronization

/// A source whose chunks are all there.
struct Chunks: AsyncSequence, AsyncIteratorProtocol, Sendable {
    private var rest: ArraySlice<[UInt8]>

    init(_ chunks: [[UInt8]]) { rest = chunks[...] }

    func makeAsyncIterator() -> Chunks { self }

    mutating func next(isolation actor: isolated (any Actor)?) async -> [UInt8]? { rest.popFirst() }
}

/// Runs on the fuzzer's own thread until `body` suspends, which a parser that reads ``Chunks`` seldom does.
func wait<Value: Sendable>(for body: @escaping @Sendable () async throws -> Value) throws -> Value {
    let outcome = Mutex<Result<Value, any Error>?>(nil)
    Task.immediate {
        let result: Result<Value, any Error>
        do { result = .success(try await body()) } catch { result = .failure(error) }
        outcome.withLock { $0 = result }
    }
    while true {
        if let result = outcome.withLock({ $0 }) { return try result.get() }
        usleep(20)
    }
}
