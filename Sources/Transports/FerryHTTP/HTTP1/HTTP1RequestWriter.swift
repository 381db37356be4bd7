import FerryCore
import FerrySockets
import FoundationEssentials

/// Sends a connection's requests: the head, then the body as it comes, chunked if its length is unknown.
@LoopActor
struct HTTP1RequestWriter {
    enum Progress {
        /// The kernel has all of the request.
        case done
        /// The socket is full, or the body's next chunk has not come.
        case waiting
        /// There is more to write, but it waits for the next loop iteration so that other connections are served.
        case pausing
    }

    /// A chunk up to this size is copied beside its framing, to go in one packet. A larger one goes from where it is.
    private static let copyLimit: Int = 64 << 10

    private var encoder = HTTP1Encoder()
    private var written: Int = 0
    /// The bytes of the present chunk that are still to go from the upload's own buffer.
    private var directBytes: Int = 0
    private var isChunked: Bool = false
    private var isAllEncoded: Bool = true
    /// The same for nearly every request on a connection.
    private let authority: String

    init(authority: String) { self.authority = authority }

    mutating func begin(_ plan: RequestPlan) {
        isChunked = plan.body != nil && plan.length == nil
        isAllEncoded = plan.body == nil
        encoder.writeRequestLine(method: plan.request.method, target: plan.pathAndQuery)
        encoder.writeField("Host", plan.statedHost ?? authority)
        encoder.writeFields(plan.headers)
        if let length = plan.length { encoder.writeField("Content-Length", String(length)) }
        if isChunked { encoder.writeField("Transfer-Encoding", "chunked") }
        encoder.endLine()
    }

    /// Whether this writer has passed the whole request to the stream.
    var isComplete: Bool { isAllEncoded && encoder.bytes.isEmpty && directBytes == 0 }

    mutating func write(_ exchange: Exchange, to stream: any ByteStream) throws(FerryError) -> Progress {
        for _ in 0..<maximumCallsPerIteration {
            if let upload = exchange.upload, directBytes == 0, !isAllEncoded, encoder.bytes.count < Self.copyLimit {
                encode(upload)
            }
            let count: Int
            if !encoder.bytes.isEmpty {
                count = try writeEncoded(to: stream)
            } else if directBytes > 0, let upload = exchange.upload {
                count = try writeDirectly(upload, to: stream)
            } else {
                return isComplete && !stream.hasBufferedOutput ? .done : .waiting
            }
            guard count > 0 else { return .waiting }
            if exchange.isWritten { exchange.noteActivity() } else { exchange.isWritten = true }
            if encoder.bytes.isEmpty { exchange.upload?.headWasSent(expectsContinue: exchange.plan.expectsContinue) }
        }
        return .pausing
    }

    /// Writes as much of the queued bodiless requests as the socket accepts.
    mutating func writeHeads(to stream: any ByteStream) throws(FerryError) {
        while !encoder.bytes.isEmpty, try writeEncoded(to: stream) > 0 {}
    }

    private mutating func encode(_ upload: Upload) {
        let size: Int = upload.pending.count
        if size > 0, isChunked { encoder.writeChunkSize(size) }
        guard size <= Self.copyLimit else {
            directBytes = size
            return
        }
        upload.pending.withUnsafeBytes { encoder.write($0) }
        upload.consume(size)
        endChunk(of: upload, isEmpty: size == 0)
    }

    private mutating func endChunk(of upload: Upload, isEmpty: Bool) {
        if isChunked, !isEmpty { encoder.endLine() }
        guard upload.isSourceDone else { return }
        isAllEncoded = true
        guard isChunked else { return }
        encoder.writeChunkSize(0)
        encoder.writeFields(upload.trailers)
        encoder.endLine()
    }

    private mutating func writeEncoded(to stream: any ByteStream) throws(FerryError) -> Int {
        let count: Int = try encoder.bytes.withUnsafeBytes { [written] in stream.attemptWrite($0.skipping(written)) }
            .get()
        written += count
        if written == encoder.bytes.count {
            encoder.bytes.removeAll(keepingCapacity: true)
            written = 0
        }
        return count
    }

    private mutating func writeDirectly(_ upload: Upload, to stream: any ByteStream) throws(FerryError) -> Int {
        let count: Int = try upload.pending.withUnsafeBytes { stream.attemptWrite($0) }.get()
        directBytes -= count
        upload.consume(count)
        if directBytes == 0 { endChunk(of: upload, isEmpty: false) }
        return count
    }
}

extension ByteStream {
    /// `write` as a `Result`, which preserves the typed error inside a buffer's closure.
    func attemptWrite(_ bytes: UnsafeRawBufferPointer) -> Result<Int, FerryError> {
        do { return .success(try write(bytes)) } catch { return .failure(error) }
    }
}
