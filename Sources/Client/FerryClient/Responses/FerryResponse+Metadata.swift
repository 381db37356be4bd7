import FerryCore

extension FerryResponse {
    /// The type in `Content-Type`, in lower case and without parameters, such as "text/html".
    public var mediaType: String? { contentType?.type }

    /// The `charset` in `Content-Type`, in lower case, such as "utf-8".
    public var textEncodingName: String? {
        // Single quotes mean nothing in HTTP, yet servers write them.
        let name: String? = contentType?["charset"]?.lowercased().filter { $0 != "'" && $0 != " " }
        return name?.isEmpty == false ? name : nil
    }

    /// The value of `Content-Length`. Nil if it is absent or Ferry decompresses the body.
    public var expectedLength: Int64? {
        guard !isContentDecoded, !headers.contains("transfer-encoding") else { return nil }
        let lengths: [Int64?] = headers.tokens(in: "content-length").map { $0.withBytes(\.decimalValue) }
        guard let first = lengths.first, lengths.allSatisfy({ $0 == first }) else { return nil }
        return first
    }

    /// A file name for the body, from `Content-Disposition` or the URL's last path segment. The fallback is "download".
    ///
    /// It is always one path component of at most 255 bytes, with no control character and no leading dot. The server
    /// still chooses it, so do not let it overwrite an important file.
    public var suggestedFilename: String {
        FileName.suggested(disposition: headers.values(for: "content-disposition").first, url: url)
    }

    /// Of several types the last valid one counts, as in browsers. A proxy may have joined them with commas.
    private var contentType: ParameterizedValue? {
        headers.values(for: "content-type").flatMap(Self.listItems).map(ParameterizedValue.init).last { value in
            let halves: [Substring] = value.type.split(separator: "/", omittingEmptySubsequences: false)
            return halves.count == 2 && halves.allSatisfy { String($0).withBytes(\.isToken) }
        }
    }

    private static func listItems(in field: String) -> [String] {
        var rest: ArraySlice<UInt8> = Array(field.utf8)[...]
        var items: [String] = []
        while !rest.isEmpty { items.append(takeListItem(from: &rest)) }
        return items
    }

    /// Takes what stands before the next comma outside quotes, and that comma.
    static func takeListItem(from rest: inout ArraySlice<UInt8>) -> String {
        var (isQuoted, isEscaped): (Bool, Bool) = (false, false)
        var item: [UInt8] = []
        while let byte = rest.popFirst(), byte != UInt8(ascii: ",") || isQuoted {
            item.append(byte)
            if byte == UInt8(ascii: "\""), !isEscaped { isQuoted.toggle() }
            isEscaped = isQuoted && !isEscaped && byte == UInt8(ascii: "\\")
        }
        return String(decoding: item, as: UTF8.self)
    }
}

extension FerryResponse {
    /// False for a body that ends where its connection does (RFC 9112 6.3).
    var hasMarkedEnd: Bool {
        // A transport that does not tell the version leaves only the field that such a body usually comes with.
        let isHTTP1: Bool =
            version.map { $0 == .http10 || $0 == .http11 } ?? headers.tokens(in: "connection").contains("close")
        guard isHTTP1, status.allowsBody(answering: .get) else { return true }
        return headers.contains("content-length") || headers.tokens(in: "transfer-encoding").last == "chunked"
    }
}
