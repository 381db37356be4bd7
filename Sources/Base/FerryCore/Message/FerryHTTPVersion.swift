/// A version of HTTP.
public struct FerryHTTPVersion: Hashable, Sendable, CustomStringConvertible {
    private let major: UInt8
    private let minor: UInt8

    /// HTTP/1.0.
    public static var http10: Self { Self(major: 1, minor: 0) }
    /// HTTP/1.1.
    public static var http11: Self { Self(major: 1, minor: 1) }
    /// HTTP/2.
    public static var http2: Self { Self(major: 2, minor: 0) }

    /// The version as a status line gives it, such as "HTTP/1.1".
    public var description: String { major == 1 ? "HTTP/1.\(minor)" : "HTTP/\(major)" }
}
