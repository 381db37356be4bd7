internal import CFerryCurl
import FerryCore
import Glibc
import Synchronization

/// One logged-in connection: a libcurl handle for one server and credential.
///
/// Parts of libcurl's FTP and SSH code block even in its multi interface, where one slow server would stall every
/// transfer. So each transfer has its own thread, and is stopped by shutting down its sockets.
///
/// Unchecked: the pool lends it to one thread at a time, and only `sever` is called from others.
final class Connection: @unchecked Sendable {
    /// Threads are made as they are needed. The pool of connections is what limits them.
    static let threads = BlockingPool(maximumThreads: .max)

    /// The addresses that the session's resolver returned when the connection was made.
    var addresses: Route.Addresses = [:]
    /// Loaded for its first job.
    var roots: TrustedRoots?
    /// The login of the SFTP job that is running.
    var login: SSHLogin?

    private var handle: CurlHandle?
    /// Our duplicates of libcurl's sockets, keyed by its descriptor. libcurl closes some sockets without a callback,
    /// and their numbers may then be reused for other files.
    private let sockets = Mutex<[Int32: Int32]>([:])
    /// During an upload, the duplicates of the sockets that libcurl has closed.
    private var lingering: [Int32]?

    /// The handle, ready for a transfer's options. It may block.
    func prepare() throws -> CurlHandle {
        let handle: CurlHandle = try self.handle ?? CurlHandle()
        self.handle = handle
        let open: curl_opensocket_callback = { context, _, address in
            guard let context, let address = address?.pointee else { return -1 }
            return Unmanaged<Connection>.fromOpaque(context).takeUnretainedValue().openSocket(
                family: address.family, type: address.socktype, protocol: address.protocol)
        }
        let close: curl_closesocket_callback = { context, socket in
            if let context { Unmanaged<Connection>.fromOpaque(context).takeUnretainedValue().closeSocket(socket) }
            return 0
        }
        try handle.set(CURLOPT_OPENSOCKETFUNCTION, callback: open)
        try handle.set(CURLOPT_CLOSESOCKETFUNCTION, callback: close)
        for option in [CURLOPT_OPENSOCKETDATA, CURLOPT_CLOSESOCKETDATA] {
            try handle.set(option, address: Unmanaged.passUnretained(self).toOpaque())
        }
        return handle
    }

    /// Keeps an upload's data socket open until the server has answered.
    ///
    /// libcurl closes it with a TLS 1.3 ticket unread. The kernel would then reset the connection and drop the end of
    /// the file.
    func uploading(_ body: () throws -> Void) rethrows {
        lingering = []
        defer { for duplicate in lingering.take() ?? [] { Glibc.close(duplicate) } }
        try body()
    }

    /// Shuts down the sockets, which interrupts any wait in libcurl.
    func sever() { shutDown(SHUT_RDWR) }

    /// Logs out and closes the connection, without waiting for the server's reply. It may block.
    func close() {
        shutDown(SHUT_RD)
        if let handle = handle.take() { handle.library.cleanUp(handle.pointer) }
        for socket in sockets.withLock({ Array($0.keys) }) { note(nil, for: socket) }
    }

    private func shutDown(_ how: Int) {
        sockets.withLock { for duplicate in $0.values { shutdown(duplicate, Int32(how)) } }
    }

    func openSocket(family: Int32, type: Int32, protocol number: Int32) -> Int32 {
        do { try login?.socketWillOpen() } catch { return -1 }
        let socket: Int32 = socket(family, type | Int32(SOCK_CLOEXEC.rawValue), number)
        guard socket >= 0 else { return -1 }
        let duplicate: Int32 = fcntl(socket, F_DUPFD_CLOEXEC, 0)
        guard duplicate >= 0 else {
            Glibc.close(socket)
            return -1
        }
        note(duplicate, for: socket)
        return socket
    }

    /// libssh closes a broken socket itself, and libcurl then asks for it to be closed again. By that time its number
    /// may belong to another file, which must stay open.
    func closeSocket(_ socket: Int32) {
        let isOurs: Bool = sockets.withLock { $0[socket].map { Self.isSameFile($0, socket) } ?? false }
        release(socket)
        if isOurs { Glibc.close(socket) }
    }

    private static func isSameFile(_ first: Int32, _ second: Int32) -> Bool {
        var one = stat()
        var other = stat()
        return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev
            && one.st_ino == other.st_ino
    }

    private func release(_ socket: Int32) {
        guard lingering != nil, let duplicate = sockets.withLock({ $0.removeValue(forKey: socket) }) else {
            return note(nil, for: socket)
        }
        shutdown(duplicate, Int32(SHUT_WR))
        lingering?.append(duplicate)
    }

    private func note(_ duplicate: Int32?, for socket: Int32) {
        sockets.withLock { sockets in
            if let earlier = sockets[socket] { Glibc.close(earlier) }
            sockets[socket] = duplicate
        }
    }
}
