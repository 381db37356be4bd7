import FerryPlatform

extension FerryRequest {
    /// The path and query exactly as Ferry's engine sends them, for hop middleware that signs them.
    ///
    /// They differ from those of ``url`` if it was written with a character that `URL` escapes, such as a bracket.
    /// Before the request reaches hop middleware, they may still contain dot segments.
    public var pathAndQuery: String {
        target?.pathAndQuery
            ?? url.spelling.withBytes { RequestTarget.pathAndQuery(of: URLParts($0), keepsDotSegments: true) }
    }
}
