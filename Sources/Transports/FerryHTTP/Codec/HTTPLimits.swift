/// Limits that both versions of HTTP share.
enum HTTPLimits {
    static let fields: Int = 4096
    static let interimResponses: Int = 1000
    static let requestHeadBytes: Int = 1 << 20
    /// The longest name or value that nghttp2 decodes, as it is on the wire. A longer one ends the whole connection.
    static let http2FieldBytes: Int = 64 << 10
}
