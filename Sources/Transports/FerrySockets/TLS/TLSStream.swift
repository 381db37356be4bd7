internal import CFerryOpenSSL
import FerryCore

/// TLS over another stream, which may itself be TLS, as through an HTTPS proxy.
///
/// OpenSSL never sees a file descriptor. It writes into a buffer that is sent in one call, so there is no SIGPIPE and
/// it never has to retry a partial write. It is also not told when the underlying stream ends. It would treat that as a
/// fatal error and refuse to write, although a half-closed peer can still read.
@LoopActor
package final class TLSStream: ByteStream, StreamObserver {
    /// What one `write` takes at most, which bounds the buffer.
    private static let writeLimit: Int = 128 << 10

    package var observer: (any StreamObserver)?

    package let connection: TLSConnectionHandle
    private let lower: any ByteStream
    private var ciphertext: [UInt8] = []
    private var ciphertextSent: Int = 0
    private var lowerEnded: Bool = false
    private var readFailure: FerryError?
    private var writeFailure: FerryError?
    /// How reading ended. It is reported only after the preceding bytes have been delivered.
    private var ending: Result<ReadOutcome, FerryError>?
    private var finishesWhenFlushed: Bool = false

    init(over lower: any ByteStream, context: TLSContextHandle) throws(FerryError) {
        guard let connection = try? TLSConnectionHandle(context: context), let bio = BIO_new(Self.bioMethod) else {
            lower.close()
            throw .cannotStartTLS()
        }
        self.connection = connection
        self.lower = lower
        BIO_set_data(bio, Unmanaged.passUnretained(self).toOpaque())
        SSL_set_bio(connection.pointer, bio, bio)
        lower.observer = self
    }

    package var socket: SocketStream { lower.socket }
    package var hasBufferedOutput: Bool { !ciphertext.isEmpty || lower.hasBufferedOutput }
    package var mayBeReadable: Bool { lower.mayBeReadable || ending != nil || SSL_has_pending(connection.pointer) == 1 }

    /// The protocol that ALPN chose.
    package var applicationProtocol: String? { connection.applicationProtocol }

    /// Runs the handshake. On failure or cancellation the stream is closed.
    ///
    /// - Parameter judge: Called if the handshake pauses at the peer's certificate.
    func handshake(
        judging judge: (@LoopActor () async throws -> Void)? = nil, explaining explain: (OpenSSLError) -> FerryError
    ) async throws {
        let waiter = AsyncSocket(self)
        do {
            while true {
                await EventLoop.shared.waitForCostlyStep()
                try Task.checkCancellation()
                ERR_clear_error()
                let result: Int32 = SSL_do_handshake(connection.pointer)
                let wantsMore: Bool = result != 1 && waitsForPeer(after: result)
                let error: OpenSSLError = .take()
                flush()
                if result == 1 { break }
                if let judge, connection.isPausedForJudgement {
                    try await judge()
                    continue
                }
                guard wantsMore else {
                    guard lowerEnded || readFailure != nil else { throw explain(error) }
                    let message: String = "The peer closed the connection during the TLS handshake"
                    throw FerryError(.tlsFailed, message, cause: readFailure?.cause)
                }
                try await waiter.waitForChange()
            }
            _ = waiter.detach()
        } catch {
            waiter.close()
            throw error
        }
    }

    package func streamIsReady() {
        flush()
        observer?.streamIsReady()
    }

    package func read(into buffer: UnsafeMutableRawBufferPointer) throws(FerryError) -> ReadOutcome {
        var filled: Int = 0
        while ending == nil, filled < buffer.count, mayBeReadable {
            // OpenSSL's error queue is per thread, and may hold an unrelated error that would be mistaken for this
            // call's.
            if filled == 0 { OpenSSLError.clear() }
            var count: Int = 0
            if SSL_read_ex(connection.pointer, buffer.baseAddress?.advanced(by: filled), buffer.count - filled, &count)
                == 1
            {
                filled += count
            } else if waitsForPeer(after: 0) {
                break
            } else {
                ending = explainEnd()
            }
        }
        flush()
        if filled > 0 { return .bytes(filled) }
        return try ending?.get() ?? .wouldBlock
    }

    package func write(_ bytes: UnsafeRawBufferPointer) throws(FerryError) -> Int {
        flush()
        if let writeFailure { throw writeFailure }
        // OpenSSL forbids reading and writing after a fatal error.
        if case .failure(let error)? = ending { throw error }
        guard !hasSentCloseNotify else { throw FerryError(.connectionLost, "The connection was closed for writing") }
        guard ciphertext.isEmpty, !bytes.isEmpty else { return 0 }
        var count: Int = 0
        OpenSSLError.clear()
        // During a renegotiation a write waits for the peer's messages.
        if SSL_write_ex(connection.pointer, bytes.baseAddress, min(bytes.count, Self.writeLimit), &count) != 1,
            !waitsForPeer(after: 0)
        {
            let error = FerryError(.connectionLost, "Cannot write over TLS: \(OpenSSLError.take().reason)")
            ending = .failure(error)
            throw error
        }
        // A failure here is reported by the next call. Some of these bytes may have been sent, so they count as
        // accepted.
        flush()
        return count
    }

    package func finishWriting() {
        sendCloseNotify()
        finishesWhenFlushed = true
        flush()
    }

    package func close() {
        sendCloseNotify()
        flush()
        writeFailure = FerryError(.connectionLost, "The connection was closed")
        ending = writeFailure.map { .failure($0) }
        observer = nil
        connection.onNewSession = nil
        ciphertext = []
        lower.close()
    }

    /// Whether the call that has just failed with `result` can be tried again once more has come.
    private func waitsForPeer(after result: Int32) -> Bool {
        SSL_get_error(connection.pointer, result) == SSL_ERROR_WANT_READ && !lowerEnded && readFailure == nil
    }

    private var hasSentCloseNotify: Bool { SSL_get_shutdown(connection.pointer) & SSL_SENT_SHUTDOWN != 0 }

    private func sendCloseNotify() {
        guard !hasSentCloseNotify else { return }
        // OpenSSL forbids a shutdown after a failure. A TLS protocol error puts the connection back in the handshake
        // state.
        if readFailure == nil, SSL_is_init_finished(connection.pointer) == 1 { SSL_shutdown(connection.pointer) }
        ERR_clear_error()
    }

    private func explainEnd() -> Result<ReadOutcome, FerryError> {
        let error: OpenSSLError = .take()
        if SSL_get_shutdown(connection.pointer) & SSL_RECEIVED_SHUTDOWN != 0, !error.isPresent {
            return .success(.end(isVouchedFor: true))
        }
        if let readFailure { return .failure(readFailure) }
        return lowerEnded ? .success(.end(isVouchedFor: false)) : .failure(error.asFerryError)
    }

    private func flush() {
        while ciphertextSent < ciphertext.count, writeFailure == nil {
            let result: Result<Int, FerryError> = ciphertext.withUnsafeBytes { bytes in
                Result { () throws(FerryError) in try lower.write(bytes.skipping(ciphertextSent)) }
            }
            switch result {
            case .success(0): return
            case .success(let count): ciphertextSent += count
            case .failure(let error): writeFailure = error
            }
        }
        if !ciphertext.isEmpty {
            ciphertext.removeAll(keepingCapacity: true)
            ciphertextSent = 0
        }
        if finishesWhenFlushed {
            finishesWhenFlushed = false
            lower.finishWriting()
        }
    }

    // MARK: What OpenSSL calls

    static func owner(of bio: OpaquePointer?) -> TLSStream? {
        BIO_get_data(bio).map { Unmanaged<TLSStream>.fromOpaque($0).takeUnretainedValue() }
    }

    /// Returns the count, or -1 if there is nothing, whether for now or for good.
    fileprivate func readCiphertext(into buffer: UnsafeMutableRawBufferPointer) -> Int32 {
        do {
            switch try lower.read(into: buffer) {
            case .bytes(let count): return Int32(count)
            case .wouldBlock: break
            case .end: lowerEnded = true
            }
        } catch {
            readFailure = error
        }
        return -1
    }

    fileprivate func bufferCiphertext(_ bytes: UnsafeRawBufferPointer) {
        ciphertext.append(contentsOf: bytes.assumingMemoryBound(to: UInt8.self))
    }

    private static let bioMethod: OpaquePointer? = makeBIOMethod()
}

private func makeBIOMethod() -> OpaquePointer? {
    let method: OpaquePointer? = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "Ferry")
    BIO_meth_set_read(method) { bio, bytes, count in
        nonisolated(unsafe) let (source, buffer) = (bio, UnsafeMutableRawBufferPointer(start: bytes, count: Int(count)))
        let result: Int32 = LoopActor.assume { TLSStream.owner(of: source)?.readCiphertext(into: buffer) ?? 0 }
        if result < 0 { ferry_retry_read(bio) } else { ferry_clear_retry(bio) }
        return result
    }
    BIO_meth_set_write(method) { bio, bytes, count in
        nonisolated(unsafe) let (sink, buffer) = (bio, UnsafeRawBufferPointer(start: bytes, count: Int(count)))
        LoopActor.assume { TLSStream.owner(of: sink)?.bufferCiphertext(buffer) }
        return count
    }
    BIO_meth_set_ctrl(method) { _, command, _, _ in command == BIO_CTRL_FLUSH ? 1 : 0 }
    return method
}
