import FerryCore

/// The default headers and timeouts that a session adds to requests.
struct RequestDefaults: Sendable {
    let timeouts: FerryTimeouts
    private let decompresses: Bool
    private let headers: FerryHeaders
    private let decompressingHeaders: FerryHeaders
    /// Range requests ask for no compression, since a range of a compressed body cannot be decoded.
    private let rangeHeaders: FerryHeaders

    init(configuration: FerrySession.Configuration) {
        func adding(_ defaults: FerryHeaders, to headers: FerryHeaders) -> FerryHeaders {
            var headers: FerryHeaders = headers
            headers.addMissing(from: defaults)
            return headers
        }
        var builtIn: FerryHeaders = ["Accept": "*/*"]
        builtIn["User-Agent"] = configuration.userAgent
        timeouts = configuration.timeouts
        decompresses = configuration.decompressesResponses
        headers = adding(builtIn, to: configuration.headers)
        decompressingHeaders = adding(["Accept-Encoding": DecompressionLayer.acceptEncoding], to: headers)
        rangeHeaders = adding(["Accept-Encoding": "identity"], to: headers)
    }

    func addHeaders(to request: inout FerryRequest) {
        guard request.decompressesResponse ?? decompresses else { return request.addMissingHeaders(from: headers) }
        request.addMissingHeaders(from: request.headers.contains("range") ? rangeHeaders : decompressingHeaders)
    }
}

extension FerryRequest {
    /// Attaches a request from a caller, middleware or hook to `load`, and fills in its timeouts, target and content
    /// type.
    package mutating func join(_ load: LoadControl?, timeouts defaults: FerryTimeouts) throws(FerryError) {
        self.load = load
        timeouts = timeouts.filled(from: defaults)
        if !isHTTP, target == nil { target = try RequestTarget(url: url) }
        if let type = body?.mediaType { addContentType(type) }
    }

    /// Keeps the caller's `Content-Type`, but adds the body's boundary to a multipart type, since the caller cannot
    /// know it.
    mutating func addContentType(_ bodyType: String) {
        guard let stated = headers["content-type"] else { return headers.add("Content-Type", bodyType) }
        guard stated.lowercased().hasPrefix("multipart/"), ParameterizedValue(stated)["boundary"] == nil,
            let boundary = ParameterizedValue(bodyType)["boundary"]
        else { return }
        let value: [UInt8] = boundary.withBytes(\.isToken) ? Array(boundary.utf8) : Array(boundary.utf8).asQuotedString
        let separator: String = stated.hasSuffix(";") ? " " : "; "
        headers["Content-Type"] = "\(stated)\(separator)boundary=\(String(decoding: value, as: UTF8.self))"
    }
}
