import FerryCore
import FoundationEssentials

/// A request's body, taken in pieces of a chosen size.
struct UploadSource {
    private var chunks: FerryBody.AsyncIterator
    private var rest = Data()
    private var hasEnded: Bool = false
    private(set) var position: Int64 = 0

    init(_ body: FerryBody) { chunks = body.makeAsyncIterator() }

    /// Empty at the end.
    mutating func take(upTo limit: Int64) async throws -> Data {
        do {
            if rest.isEmpty, !hasEnded {
                rest = try await chunks.next() ?? Data()
                hasEnded = rest.isEmpty
            }
        } catch let error where !(error is FerryError || error is CancellationError) {
            throw FerryError(.requestBodyFailed, "The request's body could not be read", cause: error)
        }
        let piece: Data = rest.prefix(Int(min(limit, Int64(rest.count))))
        rest = rest.dropFirst(piece.count)
        position += Int64(piece.count)
        return piece
    }
}
