/// An HTTP method. Any token is allowed; the common ones have names.
public struct FerryMethod: RawRepresentable, Hashable, Sendable, ExpressibleByStringLiteral, CustomStringConvertible {
    /// The method as it is sent. Methods are case-sensitive.
    public let rawValue: String

    /// Makes a method. One that is not a valid token fails the request that carries it.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// Makes a method from a literal such as `"PROPFIND"`.
    public init(stringLiteral value: String) { self.rawValue = value }

    /// Fetches a resource.
    public static var get: Self { "GET" }
    /// Fetches a resource's headers alone.
    public static var head: Self { "HEAD" }
    /// Submits a body for processing.
    public static var post: Self { "POST" }
    /// Replaces a resource.
    public static var put: Self { "PUT" }
    /// Changes part of a resource.
    public static var patch: Self { "PATCH" }
    /// Removes a resource.
    public static var delete: Self { "DELETE" }
    /// Asks what a resource supports.
    public static var options: Self { "OPTIONS" }

    /// Whether the method only reads (RFC 9110 9.2.1).
    public var isSafe: Bool { self == .get || self == .head || self == .options || self == "TRACE" }

    /// Whether sending it twice has the effect of sending it once (RFC 9110 9.2.2).
    public var isIdempotent: Bool { isSafe || self == .put || self == .delete }

    /// The method as it is sent.
    public var description: String { rawValue }
}
