internal import CFerryOpenSSL
import FerryCore

extension TLSContextHandle {
    /// Makes handshakes pause at the server's certificate until it is approved.
    ///
    /// That is before the client's certificate is sent and before there is a session to resume, so a server that is
    /// turned down gets neither, and a resumed session is always one that was approved.
    func pauseForJudgement() {
        SSL_CTX_set_cert_verify_callback(
            pointer,
            { store, _ in
                let connection: OpaquePointer? = .init(
                    X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()))
                let owner: TLSConnectionHandle? = .owner(of: connection)
                if let approved = LoopActor.assume({ owner?.approvedCertificate }) {
                    // A renegotiation must not bring in another.
                    if X509_cmp(approved.pointer, X509_STORE_CTX_get0_cert(store)) == 0 { return 1 }
                    X509_STORE_CTX_set_error(store, X509_V_ERR_APPLICATION_VERIFICATION)
                    return 0
                }
                if X509_verify_cert(store) != 1 {
                    let result = Int(X509_STORE_CTX_get_error(store))
                    let shortage: FerryError? = OpenSSLError.peek().shortage ?? .shortageOfRoots(behind: result)
                    // Neither is a verdict on the server.
                    if result == X509_V_OK || shortage != nil { return 0 }
                }
                ERR_clear_error()
                return ferry_pause_verification(connection)
            }, nil)
    }
}

extension TLSConnectionHandle {
    /// Has `configuration` judge the server of a paused handshake, and lets that go on if it is trusted.
    @LoopActor func judgeServer(host: String, port: Int, by configuration: FerryTLSConfiguration) async throws {
        let verdict: Int = SSL_get_verify_result(pointer)
        let stack: OpaquePointer? =
            verdict == X509_V_OK
            ? SSL_get0_verified_chain(pointer) : SSL_get_peer_cert_chain(pointer)
        let chain: [CertificateHandle] = CertificateHandle.all(in: stack)
        guard let leaf = chain.first else { throw FerryError(.tlsFailed, "\(host) sent no certificate") }
        let trust = FerryServerTrust(
            host: host, port: port, chain: try chain.map { try $0.summary() },
            failure: verdict == X509_V_OK ? nil : .certificate(verdict, of: host))
        // Through a promise, so that the connection closes on time even if the handler ignores cancellation.
        let outcome = Promise<Void>()
        let judging: Task<Void, Never> = Task.detached {
            do { outcome.settle(.success(try await configuration.judge(trust))) } catch {
                outcome.interrupt(with: error)
            }
        }
        defer { judging.cancel() }
        try await outcome.value()
        approvedCertificate = leaf
    }
}
