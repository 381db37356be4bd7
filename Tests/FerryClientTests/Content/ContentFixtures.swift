import Ferry
import FerryTestSupport
import Foundation
import Synchronization
import Testing

func sampleRequest(_ address: String = "http://host.test/item?key=secret") throws -> FerryRequest {
    FerryRequest(url: try #require(URL(string: address)))
}

func reply<Body>(_ body: Body, status: Int = 200, headers: FerryHeaders = [:]) throws -> FerryResponse<Body> {
    FerryResponse(status: FerryStatus(code: status), headers: headers, body: body, request: try sampleRequest())
}

/// A one-shot body of given chunks, which counts how many were pulled.
final class Feed: BodyProvider, BodyReader {
    private let chunks: [Data]
    private let error: (any Error)?
    private let state = Mutex((pulls: 0, isAbandoned: false))

    init(_ chunks: [Data], thenThrowing error: (any Error)? = nil) {
        self.chunks = chunks
        self.error = error
    }

    var body: FerryBody { FerryBody(provider: self, length: nil) }
    var pulls: Int { state.withLock { $0.pulls } }
    var isAbandoned: Bool { state.withLock { $0.isAbandoned } }
    var isReplayable: Bool { false }

    func open() async throws -> any BodyReader { self }
    func abandon() { state.withLock { $0.isAbandoned = true } }

    func read() async throws -> Data? {
        let index = pulls
        state.withLock { $0.pulls += 1 }
        if index < chunks.count { return chunks[index] }
        if let error { throw error }
        return nil
    }
}

extension Data {
    /// Slices of random sizes, whose indices do not start at 0.
    func cut(atMost size: Int, using random: inout SeededGenerator) -> [Data] {
        var (rest, pieces) = (self, [Data]())
        while !rest.isEmpty {
            let count = Int.random(in: 1...size, using: &random)
            pieces.append(rest.prefix(count))
            rest = rest.dropFirst(count)
        }
        return pieces
    }
}

extension FerryBody {
    func whole() async throws -> Data { try await collect(upTo: .max) }
    func wholeText() async throws -> String { String(decoding: try await whole(), as: UTF8.self) }
}

func python(_ script: String, _ arguments: [String] = [], input: Data = Data()) async throws -> Data {
    try await ChildProcess.run(PythonServer.interpreter, ["-I", "-c", script] + arguments, input: input)
        .checked().outputData
}
