internal import CFerryCurl
import FerryCore
import FerryCrypto
import FerrySockets
import Glibc
import Synchronization

/// libcurl, loaded at first use. Linking it would load it and its dependencies at the start of every program.
///
/// Unchecked: the pointers are those of functions, and the library is never closed.
struct CurlLibrary: @unchecked Sendable {
    private static let opened = Mutex<CurlLibrary?>(nil)

    /// Blocks at first use. A failure is not cached, because it may be a temporary shortage of file descriptors.
    static func shared() throws(FerryError) -> CurlLibrary {
        try opened.withLock { (opened) throws(FerryError) in
            if let opened { return opened }
            let library = try CurlLibrary(named: "libcurl.so.4")
            opened = library
            return library
        }
    }

    let makeHandle: @convention(c) () -> UnsafeMutableRawPointer?
    let perform: @convention(c) (UnsafeMutableRawPointer) -> CURLcode
    let reset: @convention(c) (UnsafeMutableRawPointer) -> Void
    let cleanUp: @convention(c) (UnsafeMutableRawPointer) -> Void
    let describe: @convention(c) (CURLcode) -> UnsafePointer<CChar>
    let appendToList: @convention(c) (UnsafeMutableRawPointer?, UnsafePointer<CChar>) -> UnsafeMutableRawPointer?
    let freeList: @convention(c) (UnsafeMutableRawPointer?) -> Void
    let setOption: UnsafeMutableRawPointer
    let getInfo: UnsafeMutableRawPointer
    /// Whether libcurl uses the same copy of OpenSSL as Ferry, so that the two can share its objects.
    let sharesOpenSSL: Bool
    /// Whether libcurl discards a TLS 1.3 ticket as soon as it offers it, even if that handshake is never finished.
    /// Versions before 8.12 keep it, and from 8.22 a data connection resumes the control connection's session.
    let discardsOfferedTickets: Bool

    init(named name: String) throws(FerryError) {
        func failure() -> FerryError {
            let reason: String = dlerror().map { String(cString: $0) } ?? name
            // dlopen reports its errno only in the message text.
            if let code = [EMFILE, ENFILE].first(where: { reason.hasSuffix(String(cString: strerror($0))) }) {
                return FerryError(.systemLimitReached, "Cannot open libcurl", errno: code)
            }
            return FerryError(.libraryUnavailable, "FTP and SFTP need libcurl (the package libcurl4): \(reason)")
        }
        // Connections close on their own threads, which may still be running when the process exits.
        keepOpenSSLPastExit()
        guard let library = dlopen(name, RTLD_NOW | RTLD_LOCAL) else { throw failure() }
        func find<Function>(_ symbol: String) throws(FerryError) -> Function {
            guard let address = dlsym(library, symbol) else { throw failure() }
            return unsafeBitCast(address, to: Function.self)
        }
        makeHandle = try find("curl_easy_init")
        perform = try find("curl_easy_perform")
        reset = try find("curl_easy_reset")
        cleanUp = try find("curl_easy_cleanup")
        describe = try find("curl_easy_strerror")
        appendToList = try find("curl_slist_append")
        freeList = try find("curl_slist_free_all")
        setOption = try find("curl_easy_setopt")
        getInfo = try find("curl_easy_getinfo")
        let start: @convention(c) (Int) -> CURLcode = try find("curl_global_init")
        guard start(Int(CURL_GLOBAL_SSL)) == CURLE_OK else {
            throw FerryError(.libraryUnavailable, "libcurl could not start")
        }
        let version: @convention(c) () -> UnsafePointer<CChar> = try find("curl_version")
        sharesOpenSSL =
            String(cString: version()).contains(" OpenSSL/")
            && dlsym(library, "SSL_CTX_new") == dlsym(nil, "SSL_CTX_new")
        let versionInfo: @convention(c) (CURLversion) -> UnsafePointer<curl_version_info_data> =
            try find("curl_version_info")
        discardsOfferedTickets = (0x08_0C_00..<0x08_16_00).contains(versionInfo(CURLVERSION_FIRST).pointee.version_num)
    }
}
