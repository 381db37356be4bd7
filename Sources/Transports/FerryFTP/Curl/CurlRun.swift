internal import CFerryCurl
import FerryCore
import FoundationEssentials

/// The blocking side of a transfer: one call of `curl_easy_perform`, and its callbacks. It lives on one thread.
final class CurlRun {
    /// Results after which the connection is still logged in and in sync with the server.
    private static let harmless: [CURLcode] = [
        CURLE_OK, CURLE_REMOTE_FILE_NOT_FOUND, CURLE_REMOTE_ACCESS_DENIED, CURLE_FTP_COULDNT_RETR_FILE,
    ]

    private let transfer: Transfer
    private let connection: Connection
    private let handle: CurlHandle
    private var reply: Reply?
    private var isSignedIn: Bool = false
    /// Whether libcurl signed in to an SFTP server whose host key had not been accepted.
    private var signedInUnverified: Bool = false
    private var received: Int64 = 0
    private var sent: Int64 = 0
    /// The part of the current upload chunk that libcurl has not read yet.
    private var outgoing = Data()
    private(set) var leavesConnectionUsable: Bool = false

    init(_ transfer: Transfer, on connection: Connection) throws {
        self.transfer = transfer
        self.connection = connection
        handle = try connection.prepare()
    }

    func perform() throws {
        let job: Job = transfer.job
        let words: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))
        words.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
        var lists: [UnsafeMutableRawPointer?] = []
        defer {
            // The connection outlives this object, and must keep no pointer to it.
            handle.library.reset(handle.pointer)
            connection.login = nil
            for list in lists { handle.library.freeList(list) }
            words.deallocate()
        }
        try handle.set(CURLOPT_ERRORBUFFER, address: words)
        lists.append(try handle.pin(connection.addresses))
        lists.append(try handle.divert(job.route, addresses: connection.addresses))
        try handle.configure(for: job, addresses: connection.addresses)
        if case .command(let command) = job.action { lists.append(try handle.queue(command, on: job.route)) }
        if job.route.isSSH { connection.login = try SSHLogin(for: job, on: handle) }
        if connection.roots == nil { connection.roots = try TrustedRoots(for: job.route, library: handle.library) }
        try installCallbacks()

        var code: CURLcode = withExtendedLifetime(self) { handle.library.perform(handle.pointer) }
        // When a reused connection yields no bytes, because it has died or an SFTP file is empty, libcurl closes it to
        // try again on a new one. Some versions, such as 8.14, treat that retry as a redirect and refuse it.
        if code == CURLE_TOO_MANY_REDIRECTS, !transfer.isOver {
            code = withExtendedLifetime(self) { handle.library.perform(handle.pointer) }
        }
        // Built with libssh, libcurl gives up at a key that it cannot decrypt, without trying the password.
        if code == CURLE_LOGIN_DENIED, String(cString: words).contains("Could not load private key"),
            connection.login?.fallBackToPassword() == true
        {
            code = withExtendedLifetime(self) { handle.library.perform(handle.pointer) }
        }
        leavesConnectionUsable = Self.harmless.contains(code) && !mayLackTicket(after: code)
        if received == 0 { transfer.note(facts) }
        transfer.note(reply)
        transfer.note(connection.login?.hostKeyType)
        if let login = connection.login, login.isUnverified, login.verdict == nil,
            code == CURLE_OK || code == CURLE_LOGIN_DENIED || signedInUnverified
        {
            leavesConnectionUsable = false
            throw FerryError(.libraryUnavailable, "This libcurl did not let Ferry verify the server's host key")
        }
        if job.action.isCommand, code == CURLE_QUOTE_ERROR || (code == CURLE_OK && reply?.isRefusal == true) {
            leavesConnectionUsable = true
            return transfer.noteRefusal(job.route.isSSH ? String(cString: words) : reply?.line ?? "")
        }

        // libcurl treats a 450 as an empty folder.
        if code == CURLE_OK, transfer.job.action.isListing, reply?.isRefusal == true { code = CURLE_PARTIAL_FILE }
        if let count = transfer.job.action.count {
            // The server sends the rest of the file, so a shorter range ends by closing the connection.
            if received == count { return }
            if code == CURLE_OK { code = CURLE_PARTIAL_FILE }
        }
        guard code != CURLE_OK else { return }
        throw CurlFailure(
            code: code,
            detail: String(cString: words.pointee == 0 ? handle.library.describe(code) : UnsafePointer(words)),
            job: transfer.job, reply: reply, tunnelStatus: handle.number(CURLINFO_HTTP_CONNECTCODE) ?? 0,
            hostKey: connection.login?.verdict, hasMovedData: received > 0 || sent > 0
        ).error
    }

    /// Whether libcurl may have closed a data connection without reading from it. Under TLS 1.3 that connection used up
    /// the session's ticket and held the next, and most servers refuse a data connection that resumes no session.
    ///
    /// libcurl starts the data connection's handshake before it sends the command, so a refused command can use up a
    /// ticket too.
    private func mayLackTicket(after code: CURLcode) -> Bool {
        guard transfer.job.action.movesData, transfer.job.route.tls != nil, received == 0 else { return false }
        return code == CURLE_OK || handle.library.discardsOfferedTickets
    }

    private var facts: FileFacts {
        guard !transfer.job.action.isListing else { return FileFacts() }
        return FileFacts(
            length: handle.number(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), modified: handle.number(CURLINFO_FILETIME_T))
    }

    private static func of(_ context: UnsafeMutableRawPointer?) -> CurlRun? {
        context.map { Unmanaged<CurlRun>.fromOpaque($0).takeUnretainedValue() }
    }

    private func installCallbacks() throws(FerryError) {
        let write: curl_write_callback = { bytes, _, count, context in
            CurlRun.of(context)?.receive(UnsafeRawBufferPointer(start: bytes, count: count)) == true ? count : 0
        }
        let read: curl_read_callback = { bytes, size, count, context in
            CurlRun.of(context)?.fill(UnsafeMutableRawBufferPointer(start: bytes, count: size * count))
                ?? Int(CURL_READFUNC_ABORT)
        }
        let header: curl_write_callback = { bytes, _, count, context in
            CurlRun.of(context)?.hear(UnsafeRawBufferPointer(start: bytes, count: count))
            return count
        }
        let tick: curl_xferinfo_callback = { context, _, _, _, _ in
            CurlRun.of(context)?.transfer.isOver == false ? 0 : 1
        }
        let signedIn: curl_prereq_callback = { context, _, _, _, _ in
            CurlRun.of(context)?.noteSignedIn() == true ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT
        }
        let prepareTLS: curl_ssl_ctx_callback = { _, tls, context in
            guard let tls, CurlRun.of(context)?.connection.roots?.install(in: OpaquePointer(tls)) == true else {
                return CURLE_SSL_CACERT_BADFILE
            }
            return CURLE_OK
        }
        try handle.set(CURLOPT_WRITEFUNCTION, callback: write)
        try handle.set(CURLOPT_READFUNCTION, callback: read)
        try handle.set(CURLOPT_HEADERFUNCTION, callback: header)
        try handle.set(CURLOPT_XFERINFOFUNCTION, callback: tick)
        try handle.set(CURLOPT_NOPROGRESS, 0)
        try handle.set(CURLOPT_PREREQFUNCTION, callback: signedIn)
        var contexts: [CURLoption] = [
            CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_HEADERDATA, CURLOPT_XFERINFODATA, CURLOPT_PREREQDATA,
        ]
        if connection.roots?.isEmpty == false {
            try handle.set(CURLOPT_SSL_CTX_FUNCTION, callback: prepareTLS)
            contexts.append(CURLOPT_SSL_CTX_DATA)
        }
        for option in contexts { try handle.set(option, address: Unmanaged.passUnretained(self).toOpaque()) }
    }

    /// Returns whether to continue. An unverified SFTP server may accept any login, and must not be sent a request.
    private func noteSignedIn() -> Bool {
        isSignedIn = true
        signedInUnverified = connection.login?.isUnverified == true
        guard !signedInUnverified else { return false }
        // A refusal during the login, such as that of an unknown command, says nothing about the job.
        reply = nil
        transfer.noteSignedIn()
        return true
    }

    private func hear(_ line: UnsafeRawBufferPointer) {
        // The answer to QUIT would hide why libcurl gave up.
        guard let reply = Reply(line), reply.code != 221 else { return }
        transfer.noteActivity()
        // RNTO is sent even if RNFR was refused, and its answer would hide the reason.
        if transfer.job.action.isCommand, isSignedIn, self.reply?.isRefusal == true { return }
        self.reply = reply
    }

    /// Returns whether to continue.
    private func receive(_ bytes: UnsafeRawBufferPointer) -> Bool {
        // libcurl makes up header lines for a file that it only inspects.
        guard transfer.job.action.movesData else { return true }
        if received == 0 { transfer.note(facts) }
        let count = Int(min(Int64(bytes.count), (transfer.job.action.count ?? .max) - received))
        received += Int64(count)
        return transfer.deliver(bytes.head(count)) && count == bytes.count
    }

    /// Returns the number of bytes put in `buffer`: 0 at the end, or nil to abort.
    private func fill(_ buffer: UnsafeMutableRawBufferPointer) -> Int? {
        if outgoing.isEmpty {
            guard let chunk = transfer.demandChunk() else { return nil }
            outgoing = chunk
        }
        let count: Int = min(buffer.count, outgoing.count)
        outgoing.withUnsafeBytes { buffer.copyMemory(from: $0.head(count)) }
        outgoing = outgoing.dropFirst(count)
        sent += Int64(count)
        transfer.noteSent(sent)
        return count
    }
}
