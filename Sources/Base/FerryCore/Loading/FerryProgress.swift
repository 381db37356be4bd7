/// The progress of a load, in body bytes before decompression. Headers and the bodies of redirects do not count.
public struct FerryProgress: Hashable, Sendable {
    /// The bytes of the request's body that have been sent. Starts again from 0 if the body is sent again.
    /// A resumed upload counts from what the server already has.
    public package(set) var bytesSent: Int64 = 0
    /// The length of the request's body, where known.
    public package(set) var bytesExpectedToSend: Int64?
    /// The bytes of the final response's body that have been read. For a download, the total bytes on disk.
    public package(set) var bytesReceived: Int64 = 0
    /// The length of the final response's body, where known.
    public package(set) var bytesExpectedToReceive: Int64?

    package init() {}

    /// The part of the request's body that has been sent, from 0 to 1, where its length is known.
    public var fractionSent: Double? { Self.fraction(bytesSent, of: bytesExpectedToSend) }

    /// The part of the response's body that has been read, from 0 to 1, where its length is known.
    public var fractionReceived: Double? { Self.fraction(bytesReceived, of: bytesExpectedToReceive) }

    private static func fraction(_ done: Int64, of total: Int64?) -> Double? {
        total.map { $0 > 0 ? min(1, Double(done) / Double($0)) : 1 }
    }
}
