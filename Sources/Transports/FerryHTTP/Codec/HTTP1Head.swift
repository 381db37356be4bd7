import FerryCore

/// The start line and header fields of an HTTP/1 message, and what they say of its framing.
package struct HTTP1Head: Equatable, Sendable {
    package enum Framing: Equatable, Sendable {
        case length(Int64)
        case chunked
        case untilClose
    }

    /// Of a request.
    package var method: FerryMethod = .get
    /// Of a request.
    package var target: String = ""
    /// Of a response.
    package var status: FerryStatus = 200
    package var version: FerryHTTPVersion = .http11
    package var headers = FerryHeaders()
    package var framing: Framing = .length(0)
    /// Whether the connection may carry another message after this one.
    package var keepsAlive: Bool = true
    /// How long the server says that it keeps an idle connection.
    package var keepAliveTimeout: Duration?

    /// A 1xx response that another response follows.
    var isInterim: Bool { status.code < 200 && status.code != 101 }
}

extension HTTP1Head {
    mutating func readStatusLine(_ line: UnsafeRawBufferPointer) throws(FerryError) {
        var rest: UnsafeRawBufferPointer
        if line.count > 8, line.head(7).equalsIgnoringCase("HTTP/1."), line[7].isDigit, line[8].isSpaceOrTab {
            version = line[7] == UInt8(ascii: "0") ? .http10 : .http11
            rest = line.skipping(9).trimmingSpaces
        } else if line.count > 4, line.head(4).equalsIgnoringCase("ICY ") {
            // Internet radio servers answer so, and otherwise as HTTP/1.0.
            version = .http10
            rest = line.skipping(4).trimmingSpaces
        } else if let space = line.find(0x20),
            line.head(space).equalsIgnoringCase("HTTP/2") || line.head(space).equalsIgnoringCase("HTTP/2.0")
        {
            // Some gateways copy the version that they spoke to the server behind them.
            keepsAlive = false
            rest = line.skipping(space).trimmingSpaces
        } else {
            throw .notHTTP
        }
        guard rest.count == 3 || (rest.count > 3 && !rest[3].isDigit), let code = rest.head(3).decimalValue,
            code >= 100
        else { throw .malformed("The status line \(String(fieldBytes: line).quoted) has no valid code") }
        rest = rest.skipping(3).trimmingSpaces
        status = FerryStatus(code: Int(code), reason: String(fieldBytes: rest))
    }

    mutating func readRequestLine(_ line: UnsafeRawBufferPointer) throws(FerryError) {
        guard let space = line.firstIndex(of: 0x20), line.head(space).isToken, line.count - space > 10,
            line[(line.count - 9)...].starts(with: " HTTP/1.".utf8), line[line.count - 1].isDigit,
            case let path = line.head(line.count - 9).skipping(space + 1), path.allSatisfy({ $0 > 0x20 && $0 != 0x7F })
        else { throw .malformed("The request line is not a method, a target and HTTP/1.x") }
        method = FerryMethod(rawValue: String(fieldBytes: line.head(space)))
        target = String(fieldBytes: path)
        version = line[line.count - 1] == UInt8(ascii: "0") ? .http10 : .http11
    }

    /// Whether `start` could be the start of a status line, so that another protocol is noticed without a line's end.
    static func couldStartStatusLine(_ start: [UInt8]) -> Bool {
        start == [0x0D]
            || ["http/1.", "icy ", "http/2 ", "http/2.0 "].contains {
                zip(start, $0.utf8).allSatisfy { $0.lowercased == $1 }
            }
    }
}
