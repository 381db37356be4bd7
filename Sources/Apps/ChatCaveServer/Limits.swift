/// What the server accepts. Lengths count Unicode scalars, as JSON Schema does.
enum Limits {
    static let nameLength: ClosedRange<Int> = 1...64
    static let passwordLength: ClosedRange<Int> = 8...1024
    static let textLength: ClosedRange<Int> = 1...4000
    static let idempotencyKeyLength: ClosedRange<Int> = 1...255
    static let searchLength: ClosedRange<Int> = 1...200
    /// The length of a Web Push subscription's endpoint URL.
    static let endpointLength: ClosedRange<Int> = 1...2048
    /// In hexadecimal digits.
    static let deviceTokenLength: ClosedRange<Int> = 2...400

    /// Room for the longest text with every character escaped.
    static let bodyBytes: Int = 64 << 10
    static let headerBytes: Int = 32 << 10
    /// How far a listener may fall behind, beyond the kernel's buffer. A dropped listener can resume without a gap.
    static let backlogBytes: Int = 256 << 10

    static let sessionSeconds: Int = 30 * 86_400
    static let sessionsPerChatter: Int = 100
    static let devicesPerChatter: Int = 100
    static let subscriptionsPerChatter: Int = 20

    static let defaultInvitationSeconds: Int = 7 * 86_400
    static let invitationSeconds: ClosedRange<Int> = 1...30 * 86_400
    static let resetSeconds: Int = 86_400

    /// How far back `GET /events` can resume.
    static let keptEvents: Int = 100_000
    /// A room's count of unread mentions stops here.
    static let countedMentions: Int = 1000
    static let defaultSearchResults: Int = 50
    static let searchResults: Int = 100

    /// The page size when a request has `before` but no `limit`.
    static let defaultPageSize: Int = 100
    static let heartbeatInterval: Duration = .seconds(15)
}
