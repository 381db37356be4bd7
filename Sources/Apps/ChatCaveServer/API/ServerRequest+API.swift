import FerryCore
import FerryServer

extension ServerRequest {
    var authorization: [UInt8]? {
        var field: [UInt8]?
        headers.forEachValue(of: "authorization") { field = Array($0) }
        return field
    }

    /// Passes the path and the query to `body`, still percent-encoded, without creating a string for either.
    func withPathAndQuery<Value>(_ body: (UnsafeRawBufferPointer, UnsafeRawBufferPointer) -> Value) -> Value {
        (target.utf8.first == UInt8(ascii: "/") ? target : "\(path)?\(query ?? "")").withBytes { bytes in
            let end: Int = bytes.firstIndex(of: UInt8(ascii: "?")) ?? bytes.count
            return body(bytes.head(end), bytes.skipping(min(bytes.count, end + 1)))
        }
    }

    func messageQuery() throws -> MessageQuery {
        try withPathAndQuery { _, query in Result { try MessageQuery(query) } }.get()
    }

    /// Nil if it is absent or empty.
    var lastEventID: String? { headers["last-event-id"].flatMap { $0.isEmpty ? nil : $0 } }

    func idempotencyKey() throws(Problem) -> String? {
        guard let key = headers["idempotency-key"] else { return nil }
        guard Limits.idempotencyKeyLength.contains(key.unicodeScalars.count) else {
            throw Problem(400, "An Idempotency-Key must have 1 to \(Limits.idempotencyKeyLength.upperBound) characters")
        }
        return key
    }
}
