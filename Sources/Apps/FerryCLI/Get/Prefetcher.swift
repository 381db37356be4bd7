import Ferry
import FoundationEssentials

/// Loads the next few URLs while an earlier one is written, so that `--pipeline` has requests to send ahead.
///
/// Their bodies wait in files that have no name. One left unread on the connection would hold up the others.
struct Prefetcher {
    typealias Load = Task<FerryResponse<FerryBody>, any Error>

    static let depth: Int = 8

    private var loads: [Int: Load] = [:]
    private var nextIndex: Int = 0

    /// Returns the load of the URL at `index`, if that was begun early, and begins those after it.
    /// - Parameter request: Nil for a URL that must wait for its turn.
    mutating func load(at index: Int, in session: FerrySession, request: (Int) -> FerryRequest?) -> Load? {
        nextIndex = max(nextIndex, index)
        // Nothing overtakes a request that may change what the later ones get.
        while nextIndex < index + Self.depth, let request = request(nextIndex),
            request.method == .get || request.method == .head, request.body == nil, !request.isForWebSocket
        {
            loads[nextIndex] = Task {
                let retrier = Retrier(for: request, in: session)
                let response: FerryResponse<Data> = try await retrier.run { request in
                    let response: FerryResponse<Data> = try await session.mappedData(for: request)
                    try retrier.check(response)
                    return response
                }
                return response.replacingBody(with: .data(response.body))
            }
            nextIndex += 1
        }
        return loads.removeValue(forKey: index)
    }

    func cancel() { for load in loads.values { load.cancel() } }
}
