/// Limits that both versions of HTTP share.
enum HTTPLimits {
    static let fields: Int = 4096
    static let interimResponses: Int = 1000
    static let requestHeadBytes: Int = 1 << 20
}
