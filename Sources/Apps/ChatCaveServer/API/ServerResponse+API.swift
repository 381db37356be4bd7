import FerryCore
import FerryJSON
import FerryServer
import FoundationEssentials

extension FerryHeaders {
    /// The headers of every API response. They stop caches from storing it and browsers from treating it as a page.
    static let api: FerryHeaders = [
        "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    ]

    fileprivate var withAPIFields: FerryHeaders {
        var fields: FerryHeaders = self
        fields.addMissing(from: .api)
        return fields
    }
}

extension ServerResponse {
    static func api(
        _ status: FerryStatus = 200, _ body: Data, type: String = "application/json", headers: FerryHeaders = [:]
    ) -> ServerResponse {
        ServerResponse(status: status, headers: headers.withAPIFields, body: .data(body, mediaType: type))
    }

    static func json(_ value: FerryJSONValue, status: FerryStatus = 200, headers: FerryHeaders = [:]) -> ServerResponse
    {
        .api(status, Data(value.description.utf8), headers: headers)
    }

    /// Streams a JSON array of any length, reading a page at a time and no faster than the client receives it.
    ///
    /// The first page is read before the status is sent. A later failure truncates the body, so that the client cannot
    /// mistake it for a complete array.
    ///
    /// - Parameter page: Gives the elements from a position on, and the position of the next page if there may be one.
    static func array<Position: Sendable>(
        from start: Position, headers: FerryHeaders = [:],
        page: @escaping @Sendable (Position) async throws -> (elements: [String], next: Position?)
    ) async throws -> ServerResponse {
        let first: (elements: [String], next: Position?) = try await page(start)
        let opening: String = "[" + first.elements.joined(separator: ",")
        guard first.next != nil else { return .api(200, Data((opening + "]").utf8), headers: headers) }
        var fields: FerryHeaders = headers.withAPIFields
        fields["Content-Type"] = "application/json"
        return .stream(headers: fields) { [second = first.next] writer in
            try await writer.write(Data(opening.utf8))
            var next: Position? = second
            while let position = next {
                let later: (elements: [String], next: Position?) = try await page(position)
                next = later.next
                try await writer.write(Data(later.elements.map { "," + $0 }.joined().utf8))
            }
            try await writer.write(Data("]".utf8))
        }
    }
}
