import Ferry

/// What the logging, metrics and tracing adapters record, by OpenTelemetry's semantic conventions for HTTP clients.
///
/// This module is not a product. It depends on no other package, so that CI can test what the three adapters share.
public struct Conventions: Sendable {
    /// The placeholder for a value that would make an attribute's cardinality too high.
    static let other: String = "_OTHER"
    private static let usualMethods: Set<FerryMethod> = [
        "CONNECT", .delete, .get, .head, .options, .patch, .post, .put, "QUERY", "TRACE",
    ]

    let knownMethods: Set<FerryMethod>
    let requestHeaders: [String]
    let responseHeaders: [String]
    let urlTemplate: (@Sendable (FerryRequest) -> String?)?

    /// Creates the conventions from an adapter's options.
    public init(
        knownMethods: Set<FerryMethod>? = nil, requestHeaders: [String] = [], responseHeaders: [String] = [],
        urlTemplate: (@Sendable (FerryRequest) -> String?)? = nil
    ) {
        self.knownMethods = knownMethods ?? Self.usualMethods
        self.requestHeaders = requestHeaders
        self.responseHeaders = responseHeaders
        self.urlTemplate = urlTemplate
    }

    static func attributes(for names: [String], in headers: FerryHeaders, prefix: String) -> [String: Attribute] {
        var attributes: [String: Attribute] = [:]
        for name in names where headers.contains(name) {
            attributes["\(prefix).\(name.lowercased())"] = .strings(headers.redactedValues(for: name))
        }
        return attributes
    }
}
