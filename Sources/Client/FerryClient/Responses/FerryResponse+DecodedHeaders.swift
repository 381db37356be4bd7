import FerryCore

extension FerryResponse {
    /// The headers to forward with the body. `Content-Encoding` and `Content-Length` are removed if it was
    /// decompressed.
    public var decodedHeaders: FerryHeaders {
        guard isContentDecoded else { return headers }
        var fields: FerryHeaders = headers
        fields["Content-Encoding"] = nil
        fields["Content-Length"] = nil
        return fields
    }
}
