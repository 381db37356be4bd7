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
    /// HTTP/3. Ferry's engine speaks it when the package's `HTTP3` trait is on.
    public static var http3: Self { Self(major: 3, minor: 0) }

    /// The versions that a session speaks unless it is told otherwise.
    package static var defaults: Set<Self> {
        #if FERRY_HTTP3
            [.http11, .http2, .http3]
        #else
            [.http11, .http2]
        #endif
    }

    /// The version as a status line gives it, such as "HTTP/1.1".
    public var description: String { major == 1 ? "HTTP/1.\(minor)" : "HTTP/\(major)" }
}
