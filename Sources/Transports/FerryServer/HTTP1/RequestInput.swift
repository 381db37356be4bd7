import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// Splits a client's bytes into requests, and buffers any that were read ahead.
@LoopActor
final class RequestInput {
    private let socket: AsyncSocket
    private var decoder = HTTP1Decoder(role: .request, maximumHeaderBytes: 0)
    private var pending = Data()
    private var offset: Int = 0

    /// Nil until the present request has been read to its end.
    private(set) var trailers: FerryHeaders?

    init(_ socket: AsyncSocket) { self.socket = socket }

    var hasBegun: Bool { decoder.hasBegun }
    var hasPendingBytes: Bool { offset < pending.count }
    var remainingLength: Int64? { decoder.remainingLength }

    func startRequest(maximumHeaderBytes: Int) {
        decoder = HTTP1Decoder(role: .request, maximumHeaderBytes: maximumHeaderBytes)
        trailers = nil
    }

    /// Waits for more bytes, once the earlier ones are used up. Returns false at the end.
    func fill(timeout: Duration?) async throws -> Bool {
        guard let bytes = try await socket.read(timeout: timeout) else { return false }
        pending = bytes
        offset = 0
        return true
    }

    /// Makes `bytes` the next to be read, in place of any that are left.
    func restart(with bytes: Data) {
        pending = bytes
        offset = 0
    }

    /// The head, if all of it has come.
    func takeHead() throws -> HTTP1Head? {
        try consume { input in
            if case .head(let head) = try decoder.next(from: &input) { head } else { nil }
        }
    }

    /// As much of the body as has come.
    func takeBody() throws -> Data {
        try consume { input in
            var body = Data()
            while let event = try decoder.next(from: &input) {
                if case .body(let part) = event { body.append(part.assumingMemoryBound(to: UInt8.self)) }
                if case .end(let fields) = event { trailers = fields }
            }
            return body
        }
    }

    /// Whether `count` bytes can be taken without waiting.
    func holds(_ count: Int64) -> Bool { pending.count - offset >= count }

    /// Gives the bytes that were read ahead back to the socket.
    func unread() {
        if hasPendingBytes { socket.unread(pending.dropFirst(offset)) }
        pending = Data()
        offset = 0
    }

    func truncation() -> FerryError { decoder.truncation(because: "the client closed the connection") }

    private func consume<Value>(_ body: (inout UnsafeRawBufferPointer) throws -> Value) rethrows -> Value {
        defer {
            if !hasPendingBytes {
                pending = Data()
                offset = 0
            }
        }
        return try pending.withUnsafeBytes { bytes in
            var input: UnsafeRawBufferPointer = bytes.skipping(offset)
            defer { offset = bytes.count - input.count }
            return try body(&input)
        }
    }
}
