internal import CFerryOpenSSL
import FerryCore
import FoundationEssentials
import Glibc
import Synchronization

/// Trusted roots, as an `X509_STORE`. Loading blocks. Unchecked: OpenSSL locks the store.
package final class TrustStore: @unchecked Sendable {
    /// The system's roots by the variables that chose them. Reading a bundle takes 25 ms, so sessions share it.
    private static let systemStores = Mutex<[[String?]: TrustStore]>([:])

    /// It is never released, because stores point to it and may outlive their `TrustStore`.
    private static let defaultBundle = Mutex<RootBundle?>(nil)

    let pointer: OpaquePointer

    package static func load(_ roots: FerryTLSConfiguration.Roots) throws -> TrustStore {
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

    /// Makes an `SSL_CTX` that another library owns verify servers by these roots, and ignore its own store.
    /// Returns whether it succeeded.
    package func install(in context: OpaquePointer) -> Bool {
        SSL_CTX_ctrl(context, SSL_CTRL_SET_VERIFY_CERT_STORE, 1, UnsafeMutableRawPointer(pointer)) == 1
    }

    /// Trusts a bundle and a hashed folder, as `X509_STORE_set_default_paths` does. Each variable replaces only its
    /// own.
    private func addSystemRoots() throws {
        if let file = Self.variable("SSL_CERT_FILE") {
            try addFile(file, origin: " (from SSL_CERT_FILE)")
        } else {
            try Self.loadDefaultBundle()?.attach(to: pointer)
        }
        X509_STORE_load_path(pointer, Self.variable("SSL_CERT_DIR") ?? String(cString: X509_get_default_cert_dir()))
    }

    /// Nil if the system has no readable bundle.
    private static func loadDefaultBundle() throws -> RootBundle? {
        try defaultBundle.withLock { bundle in
            if let bundle { return bundle }
            let path = String(cString: X509_get_default_cert_file())
            do {
                bundle = RootBundle(pem: try CertificateFile.read(path, failure: "Cannot read the trusted roots"))
            } catch FerryError.Code.invalidConfiguration {
                // The folder may still hold roots. A lack of descriptors has another code and is thrown, because the
                // process would otherwise keep an incomplete store.
            }
            return bundle
        }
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
