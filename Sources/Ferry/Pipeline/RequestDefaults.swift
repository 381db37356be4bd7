import FerryCore

/// What a session adds to requests that do not say otherwise.
struct RequestDefaults: Sendable {
    let timeouts: FerryTimeouts
    private let headers: FerryHeaders
    /// A range of a compressed body could not be decoded, so a request for one offers no coding.
    private let rangeHeaders: FerryHeaders

    init(configuration: FerrySession.Configuration) {
        var builtIn: FerryHeaders = ["Accept": "*/*"]
        builtIn["User-Agent"] = configuration.userAgent
        var common: FerryHeaders = configuration.headers
        common.addMissing(from: builtIn)

        var (whole, ranged): (FerryHeaders, FerryHeaders) = (common, common)
        if configuration.decompressesResponses {
            whole.addMissing(from: ["Accept-Encoding": DecompressionLayer.acceptEncoding])
            ranged.addMissing(from: ["Accept-Encoding": "identity"])
        }
        (timeouts, headers, rangeHeaders) = (configuration.timeouts, whole, ranged)
    }

    func addHeaders(to request: inout FerryRequest) {
        let defaults: FerryHeaders = request.headers.contains("range") ? rangeHeaders : headers
        request.addMissingHeaders(from: defaults)
    }
}

extension FerryRequest {
    /// Makes a request from a caller, a middleware or a hook into a hop of `load`, as the layers expect it.
    mutating func join(_ load: LoadControl?, timeouts defaults: FerryTimeouts) throws(FerryError) {
        self.load = load
        timeouts = timeouts.filled(from: defaults)
        if !isHTTP, target == nil { target = try RequestTarget(url: url) }
        if let type = body?.mediaType, !headers.contains("content-type") { headers.add("Content-Type", type) }
    }
}
