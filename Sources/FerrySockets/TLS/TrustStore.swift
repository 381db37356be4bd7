internal import COpenSSL
import FerryCore
import FoundationEssentials
import Glibc
import Synchronization

/// Trusted roots, as an `X509_STORE`. Loading blocks. Unchecked: OpenSSL locks the store.
final class TrustStore: @unchecked Sendable {
    /// The system's roots by the variables that chose them. Reading a bundle takes 25 ms, so sessions share it.
    private static let systemStores: Mutex<[[String?]: TrustStore]> = Mutex([:])

    let pointer: OpaquePointer

    static func load(_ roots: FerryTLSConfiguration.Roots) throws -> TrustStore {
        guard roots == .system else { return try TrustStore(roots) }
        return try systemStores.withLock { stores in
            let key: [String?] = [variable("SSL_CERT_FILE"), variable("SSL_CERT_DIR")]
            let store: TrustStore = try stores[key] ?? TrustStore(roots)
            stores[key] = store
            return store
        }
    }

    private init(_ roots: FerryTLSConfiguration.Roots) throws {
        guard let pointer = X509_STORE_new() else { throw OpenSSLError.take().asFerryError }
        self.pointer = pointer
        // What the user trusts is trusted, whether or not it is self-signed.
        X509_STORE_set_flags(pointer, UInt(X509_V_FLAG_PARTIAL_CHAIN))
        for source in roots.sources {
            switch source {
            case .system: try addSystemRoots()
            case .file(let url): try addFile(url.filePath(or: .invalidConfiguration))
            case .directory(let url): try addDirectory(url.filePath(or: .invalidConfiguration))
            case .data(let data): try add(data, named: "The data given as trusted roots")
            }
        }
    }

    deinit { X509_STORE_free(pointer) }

    private func addSystemRoots() throws {
        let (file, directories): (String?, String?) = (Self.variable("SSL_CERT_FILE"), Self.variable("SSL_CERT_DIR"))
        if let file { try addFile(file, origin: " (from SSL_CERT_FILE)") }
        if let directories { X509_STORE_load_path(pointer, directories) }
        guard file == nil, directories == nil else { return }
        // A hashed folder is read one certificate at a time, when it is needed.
        let directory: String = String(cString: X509_get_default_cert_dir())
        ERR_clear_error()
        if try Self.isHashed(directory) {
            X509_STORE_load_path(pointer, directory)
        } else {
            X509_STORE_load_file(pointer, X509_get_default_cert_file())
        }
        // The process keeps this store, so one that a passing shortage left empty would trust nobody for good.
        if let shortage = OpenSSLError.take().shortage { throw shortage }
    }

    private static func isHashed(_ path: String) throws -> Bool {
        guard let directory = opendir(path) else {
            if let shortage = FerryError.shortageOfRoots(errno: errno) { throw shortage }
            return false
        }
        defer { closedir(directory) }
        while let entry = readdir(directory) {
            let name: UnsafeRawPointer = UnsafeRawPointer(entry) + (MemoryLayout<dirent>.offset(of: \.d_name) ?? 0)
            if String(cString: name.assumingMemoryBound(to: CChar.self)).hasSuffix(".0") { return true }
        }
        return false
    }

    private func addDirectory(_ path: String) throws {
        guard let directory = opendir(path) else { throw FerryError.file(.invalidConfiguration, "open", path) }
        closedir(directory)
        X509_STORE_load_path(pointer, path)
    }

    private func addFile(_ path: String, origin: String = "") throws {
        let data: Data = try CertificateFile.read(path, failure: "The trusted roots\(origin) are unreadable")
        try add(data, named: "The file \(path.quoted)\(origin)")
    }

    private func add(_ data: Data, named name: String) throws {
        for certificate in try CertificateFile.certificates(in: data, named: name) {
            X509_STORE_add_cert(pointer, certificate.pointer)
        }
    }

    private static func variable(_ name: String) -> String? {
        getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
    }
}
