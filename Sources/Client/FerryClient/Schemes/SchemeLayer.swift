import FerryCore

/// Hands each request to the transport for its URL's scheme.
final class SchemeLayer: FerryTransport {

    private let transports: [String: ForeignTransportLayer]
    private let http: any FerryTransport

    init(configuration: FerrySession.Configuration, settings: FerryConnectionSettings, http: any FerryTransport)
        throws(FerryError)
    {
        var transports: [String: ForeignTransportLayer] = [:]
        for (name, transport) in configuration.schemes {
            let scheme: String = name.lowercased()
            try configuration.require(
                Self.isScheme(scheme), "\(name.quoted) is not a scheme; give its name alone, such as \"ftp\"")
            try configuration.require(
                scheme != "http" && scheme != "https", "To replace \(scheme), set transport instead of schemes")
            try configuration.require(transports[scheme] == nil, "The scheme \(scheme.quoted) is registered twice")
            transports[scheme] = ForeignTransportLayer(transport, settings: settings, mustReadSettings: false)
        }
        self.transports = transports
        self.http = http
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        guard !request.isHTTP, let scheme = request.target?.origin.scheme else { return try await http.send(request) }
        // Never fall back to the HTTP transport, which might load a scheme that was turned off.
        guard let transport = transports[scheme] else {
            guard scheme != "file" else {
                throw FerryError(
                    .unsupportedScheme,
                    "This session does not load file: URLs. To allow them, add: "
                        + #"configuration.schemes["file"] = FerryFileTransport()"#)
            }
            let known: String = (["http", "https"] + transports.keys.sorted()).joined(separator: ", ")
            throw FerryError(.unsupportedScheme, "The scheme \(scheme.quoted) is not supported; use \(known)")
        }
        guard request.trailers == nil else {
            throw FerryError(.unsupportedSetting, "Only an http or https request can have trailers")
        }
        return try await transport.send(request)
    }

    /// RFC 3986 3.1.
    private static func isScheme(_ name: String) -> Bool {
        name.utf8.first?.isLetter == true
            && name.utf8.allSatisfy { $0.isLetter || $0.isDigit || "+-.".utf8.contains($0) }
    }
}
