import Ferry

/// How a request has ended.
public struct Outcome: Sendable {
    /// From the start of the request to the end of the response's body.
    public let duration: Duration
    /// The size of the request's body, if that is known and the request was answered.
    public let requestBodySize: Int64?
    /// The size of the response's body, if all of it was read.
    public let responseBodySize: Int64?
    /// The conventions' `error.type`. A cancellation is not an error.
    public let errorType: String?
    /// The error message, without secrets. Nil if there was no error, or only an error status.
    public let errorMessage: String?
    private let head: FerryResponse<Void>?
    private let responseHeaders: [String]

    init(
        of observed: ObservedRequest, head: FerryResponse<Void>?, byteCount: Int64, error: (any Error)?,
        since start: ContinuousClock.Instant
    ) {
        self.head = head
        duration = .now - start
        responseHeaders = observed.conventions.responseHeaders
        requestBodySize = head == nil ? nil : observed.request.body?.length
        responseBodySize = error == nil ? byteCount : nil
        // A middleware sees the total timeout as a cancellation.
        let failure: (any Error)? = error is CancellationError ? observed.request.interruption : error
        if let failure = failure as? FerryError {
            errorType = failure.code.rawValue
            // A `requestBodyFailed` message quotes the error of the caller's stream, which may hold a secret.
            let cause: (any Error)? = failure.code == .requestBodyFailed ? failure.cause : nil
            errorMessage = cause.map { "The request's body failed with \(Self.typeName(of: $0))" } ?? failure.message
        } else if let failure {
            // Another error's description may hold a secret, so only its type is recorded.
            let name: String = Self.typeName(of: failure)
            errorType = name
            errorMessage = "Failed with \(name)"
        } else {
            errorType = head.flatMap { (100..<400).contains($0.status.code) ? nil : String($0.status.code) }
            errorMessage = nil
        }
    }

    /// The status code, if a response came.
    public var statusCode: Int? { head?.status.code }

    /// The version of HTTP without its name, such as "1.1" or "2".
    var protocolVersion: String? { head?.version.map { String($0.description.trimmingPrefix("HTTP/")) } }

    /// The attributes that are known only once the request has ended.
    public var attributes: [String: Attribute] {
        var attributes: [String: Attribute] = Conventions.attributes(
            for: responseHeaders, in: head?.headers ?? FerryHeaders(), prefix: "http.response.header")
        attributes["error.type"] = errorType.map(Attribute.string)
        attributes["http.request.body.size"] = requestBodySize.map(Attribute.integer)
        attributes["http.response.body.size"] = responseBodySize.map(Attribute.integer)
        attributes["http.response.status_code"] = statusCode.map { .integer(Int64($0)) }
        attributes["network.protocol.version"] = protocolVersion.map(Attribute.string)
        if let peer = (head?.connection?.remoteAddress).map(Self.split(peer:)) {
            attributes["network.peer.address"] = .string(peer.address)
            attributes["network.peer.port"] = peer.port.map(Attribute.integer)
        }
        return attributes
    }

    /// Splits `192.0.2.1:80` or `[2001:db8::1]:80` into address and port. Anything else is the path of a Unix socket.
    static func split(peer: String) -> (address: String, port: Int64?) {
        guard let colon = peer.lastIndex(of: ":"), let port = Int64(peer[colon...].dropFirst()),
            let address = FerryIPAddress(String(peer[..<colon].filter { $0 != "[" && $0 != "]" }))
        else { return (peer, nil) }
        return (address.description, port)
    }

    /// The qualified name, without the memory address that the runtime puts in that of a private type.
    private static func typeName(of error: any Error) -> String {
        String(reflecting: type(of: error)).split(separator: ".").filter { !$0.hasPrefix("(unknown context") }
            .joined(separator: ".")
    }
}
