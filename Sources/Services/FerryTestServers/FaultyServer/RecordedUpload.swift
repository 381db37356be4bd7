import FerryCore
import FerryServer
import FerrySockets
import FoundationEssentials

/// Reads a request's body as far as its script says, into the record.
@LoopActor
final class RecordedUpload {
    let request: ServerRequest
    let number: Int

    private let recorder: Recorder
    /// Nil while it is being read, and at the end.
    private var chunks: FerryBody.AsyncIterator?
    private var surplus = Data()
    private var count: Int64 = 0
    private var expectsContinue: Bool

    init(_ request: ServerRequest, recorder: Recorder) {
        self.request = request
        self.recorder = recorder
        chunks = request.body.makeAsyncIterator()
        expectsContinue = request.version == .http11 && request.headers.contains("Expect")
        number = recorder.update { records in
            var entry = FerryFaultyServer.Request(
                number: records.requests.count + 1, connection: request.peer.connectionNumber, method: request.method,
                target: request.target, path: request.path, version: request.version, headers: request.headers)
            entry.isComplete = request.body.length == 0
            records.requests.append(entry)
            return entry.number
        }
    }

    var snapshot: FerryFaultyServer.Request { recorder.read { $0.requests[number - 1] } }

    func markAsHeard() { edit { $0.isHeard = true } }

    /// Whether the client still waits for `100 Continue`. True only once.
    func takeExpectation() -> Bool { exchange(&expectsContinue, with: false) }

    func read(upTo limit: Int64) async throws {
        guard var source = chunks.take() else { return }
        while count < limit {
            if surplus.isEmpty {
                guard let chunk = try await source.next() else {
                    return edit {
                        $0.trailers = request.trailers
                        $0.isComplete = true
                    }
                }
                surplus = chunk
            }
            let piece: Data = surplus.prefix(Int(clamping: limit - count))
            surplus = surplus.dropFirst(piece.count)
            count = count + Int64(piece.count)
            edit {
                $0.body.append(piece.prefix(recorder.maximumBodyBytes - $0.body.count))
                $0.bodyLength = count
            }
        }
        chunks = source
    }

    private func edit(_ change: (inout FerryFaultyServer.Request) -> Void) {
        recorder.update { change(&$0.requests[number - 1]) }
    }
}
