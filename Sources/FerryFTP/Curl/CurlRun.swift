internal import CCurl
import FerryCore
import FoundationEssentials

/// The blocking side of a transfer: one call of `curl_easy_perform`, and its callbacks. It lives on one thread.
final class CurlRun {
    /// Failures after which the connection is still signed in and in step.
    private static let harmless: [CURLcode] = [
        CURLE_OK, CURLE_REMOTE_FILE_NOT_FOUND, CURLE_REMOTE_ACCESS_DENIED, CURLE_FTP_COULDNT_RETR_FILE,
    ]

    private let transfer: Transfer
    private let handle: CurlHandle
    private var reply: Reply?
    private var hostKey: curl_khmatch?
    private var received: Int64 = 0
    private var sent: Int64 = 0
    /// What libcurl has yet to take of the upload's present chunk.
    private var outgoing: Data = Data()
    private(set) var leavesConnectionUsable: Bool = false

    init(_ transfer: Transfer, on handle: CurlHandle) { (self.transfer, self.handle) = (transfer, handle) }

    func perform(addresses: Route.Addresses) throws {
        let words: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))
        words.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
        var pinned: UnsafeMutableRawPointer?
        defer {
            // The connection outlives this object, and must keep no pointer to it.
            handle.library.reset(handle.pointer)
            handle.library.freeList(pinned)
            words.deallocate()
        }
        try handle.set(CURLOPT_ERRORBUFFER, address: words)
        pinned = try handle.pin(addresses)
        let hostKeys: OpenFile? = try handle.configure(for: transfer.job, addresses: addresses)
        try installCallbacks()
        var code: CURLcode = withExtendedLifetime((self, hostKeys)) { handle.library.perform(handle.pointer) }
        leavesConnectionUsable = Self.harmless.contains(code) && !(code == CURLE_OK && mayLackTicket)
        if received == 0 { transfer.note(facts) }
        transfer.note(reply)

        // libcurl takes a 450 for an empty folder.
        if code == CURLE_OK, transfer.job.action.isListing, reply?.isRefusal == true { code = CURLE_PARTIAL_FILE }
        if let count = transfer.job.action.count {
            // The server sends on to the end of the file, so a shorter range ends by hanging up.
            if received == count { return }
            if code == CURLE_OK { code = CURLE_PARTIAL_FILE }
        }
        guard code != CURLE_OK else { return }
        throw CurlFailure(
            code: code,
            detail: String(cString: words.pointee == 0 ? handle.library.describe(code) : UnsafePointer(words)),
            job: transfer.job, reply: reply, tunnelStatus: handle.number(CURLINFO_HTTP_CONNECTCODE) ?? 0,
            hostKey: hostKey, hasMovedData: received > 0 || sent > 0
        ).error
    }

    /// Whether libcurl may have closed a data connection without reading from it. Under TLS 1.3 that connection used up
    /// the session's ticket and held the next, and most servers refuse a data connection that resumes no session.
    private var mayLackTicket: Bool {
        if case .inspect = transfer.job.action { return false }
        return transfer.job.route.tls != nil && received == 0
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
            CurlRun.of(context)?.transfer.noteSignedIn()
            return CURL_PREREQFUNC_OK
        }
        let judgeHostKey: curl_sshkeycallback = { _, _, _, match, context in
            CurlRun.of(context)?.hostKey = match
            return Int32((match == CURLKHMATCH_OK ? CURLKHSTAT_FINE : CURLKHSTAT_REJECT).rawValue)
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
        if transfer.job.route.isSSH {
            try handle.set(CURLOPT_SSH_KEYFUNCTION, callback: judgeHostKey)
            contexts.append(CURLOPT_SSH_KEYDATA)
        }
        for option in contexts { try handle.set(option, address: Unmanaged.passUnretained(self).toOpaque()) }
    }

    private func hear(_ line: UnsafeRawBufferPointer) {
        // The answer to QUIT would hide why libcurl gave up.
        guard let reply = Reply(line), reply.code != 221 else { return }
        self.reply = reply
        transfer.noteActivity()
    }

    /// Returns whether to go on.
    private func receive(_ bytes: UnsafeRawBufferPointer) -> Bool {
        // libcurl makes up header lines for a file that it only inspects.
        if case .inspect = transfer.job.action { return true }
        if received == 0 { transfer.note(facts) }
        let count: Int = Int(min(Int64(bytes.count), (transfer.job.action.count ?? .max) - received))
        received += Int64(count)
        return transfer.deliver(bytes.head(count)) && count == bytes.count
    }

    /// Returns how much it put in `buffer`: 0 at the end, and nil to give up.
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
