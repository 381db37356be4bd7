import FerryCore
import FerryPlatform

/// Which of a response's header fields are stored (RFC 9111 3.1).
enum StoredFields {
    /// Leaves out what concerns one connection or proxy, and adds `Date` where it is missing (RFC 9110 6.6.1).
    ///
    /// Cookies and authentication state are left out too: replayed, they would undo newer ones.
    static func kept(of headers: FerryHeaders, at received: Date) -> FerryHeaders {
        let named: Set<String> = Set(headers.tokens(in: "connection")).subtracting(["keep-alive", "close"])
        var kept = FerryHeaders()
        kept.reserveBytes(headers.byteCount)
        headers.forEachField { name, value in
            switch CaselessName(name) {
            case "connection", "keep-alive", "te", "transfer-encoding", "upgrade", "proxy-connection",
                "proxy-authenticate", "proxy-authentication-info", "proxy-authorization", "set-cookie",
                "authentication-info":
                break
            default:
                guard named.isEmpty || !named.contains(String(fieldBytes: name).lowercased()) else { return }
                kept.appendChecked(name: name, value: value)
            }
        }
        // The body cannot be read without it, whatever `Connection` names.
        if !named.isEmpty { kept = describingSameBytes(kept, as: headers) }
        if !kept.contains("date") { kept.add("Date", HTTPDate.text(for: received)) }
        return kept
    }

    /// `changed`, with the fields that say how to read the body as they are in `original`.
    static func describingSameBytes(_ changed: FerryHeaders, as original: FerryHeaders) -> FerryHeaders {
        var headers: FerryHeaders = changed
        for name in ["Content-Length", "Content-Encoding", "Content-Range"] where headers[name] != original[name] {
            headers[name] = original[name]
        }
        return headers
    }
}
