import Ferry
import FoundationEssentials

/// Loads the next few URLs while an earlier one is written, so that `--pipeline` has requests to send ahead.
///
/// Their bodies are buffered in unnamed temporary files, since an unread body would block the responses behind it.
struct Prefetcher {
    typealias Load = Task<FerryResponse<FerryBody>, any Error>

    static let depth: Int = 8

    private var loads: [Int: Load] = [:]
    private var nextIndex: Int = 0

    /// Returns the load of the URL at `index`, if that was begun early, and begins those after it.
    /// - Parameter request: Returns nil for a URL that must not be prefetched.
    mutating func load(at index: Int, in session: FerrySession, request: (Int) -> FerryRequest?) -> Load? {
        nextIndex = max(nextIndex, index)
        // Stop prefetching at a request that may change the responses to later ones.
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
