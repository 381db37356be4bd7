import FerryCore
import FerrySockets
import FerryTestSupport
import FerryTesting
import Foundation

@discardableResult
func curl(_ arguments: String..., input: Data = Data()) async throws -> ProcessResult {
    try await ChildProcess.run("curl", ["-q", "-sS", "--max-time", "50"] + arguments, input: input)
}

func generated(_ length: Int64, from offset: Int64 = 0) async throws -> Data {
    try await FerryBody.generated(length, from: offset).collect(upTo: .max)
}

/// Sends and reads exact bytes.
@LoopActor
final class RawClient {
    let socket: AsyncSocket

    init(port: Int) async throws {
        socket = AsyncSocket(try await SocketStream.connect(toFirstOf: [.loopback(port: UInt16(port))]))
    }

    convenience init(port: Int, sending text: String) async throws {
        try await self.init(port: port)
        try await send(text)
    }

    convenience init(port: Int, get path: String) async throws {
        try await self.init(port: port, sending: "GET \(path) HTTP/1.1\r\nHost: a\r\n\r\n")
    }

    func send(_ text: String) async throws { try await socket.write(Data(text.utf8), timeout: .seconds(30)) }

    /// Reads up to and with `marker`.
    @discardableResult
    func read(through marker: String) async throws -> String {
        var bytes = Data()
        while true {
            if let found = bytes.range(of: Data(marker.utf8)) {
                socket.unread(bytes[found.upperBound...])
                return String(decoding: bytes[..<found.upperBound], as: UTF8.self)
            }
            guard let more = try await socket.read(timeout: .seconds(30)) else {
                throw FixtureError("ended before \(marker.debugDescription): \(String(decoding: bytes, as: UTF8.self))")
            }
            bytes += more
        }
    }

    func readToEnd() async throws -> String {
        var bytes = Data()
        while let more = try await socket.read(timeout: .seconds(30)) { bytes += more }
        socket.close()
        return String(decoding: bytes, as: UTF8.self)
    }
}
