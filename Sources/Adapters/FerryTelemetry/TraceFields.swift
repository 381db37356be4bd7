import Ferry

/// The header fields that carry a trace's context to the server.
public struct TraceFields: Sendable {
    private var fields = FerryHeaders()

    /// Makes an empty set.
    public init() {}

    /// Sets a field. One that is not valid is left out, since tracing must not fail a request.
    public mutating func set(_ name: String, to value: String) {
        fields[name] = nil
        try? fields.append(name, value)
    }

    /// Sends `request` with the trace headers, without preventing the cache from storing the response.
    public func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        // Baggage may be private. Like a caller's own fields, only traceparent follows a redirect to another origin.
        let isForeign: Bool = request.isRedirectedToOtherOrigin
        let added: [FerryHeaders.Field] = fields.filter { !isForeign || $0.name.lowercased() == "traceparent" }
        guard !added.isEmpty else { return try await next.send(request) }
        var traced: FerryRequest = request
        for field in added { traced.headers[field.name] = field.value }
        var response: FerryResponse<FerryBody> = try await next.send(traced)

        // The cache does not store a response if a later layer added an unknown header, which might identify the user.
        // So remove these headers from the response's request, unless `Vary` lists them.
        let varying: [Substring] = (response.headers["Vary"] ?? "").lowercased().split { ", \t".contains($0) }
        for field in added where !varying.contains(field.name.lowercased()[...]) {
            response.request.headers[field.name] = request.headers[field.name]
        }
        return response
    }
}
