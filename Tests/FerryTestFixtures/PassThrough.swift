import Ferry

/// A wrapper that knows nothing of the transport inside it.
struct PassThrough: FerryTransport {
    let inner: any FerryTransport

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> { try await inner.send(request) }
}
