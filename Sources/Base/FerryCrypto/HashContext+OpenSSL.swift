#if !canImport(Darwin)
    internal import CFerryOpenSSL

    /// Stops OpenSSL from freeing its tables at exit, when other threads may still be using them.
    ///
    /// It counts only if it comes before the process's first use of OpenSSL.
    package func keepOpenSSLPastExit() { OPENSSL_init_crypto(UInt64(OPENSSL_INIT_NO_ATEXIT), nil) }

    /// A digest that is computed piece by piece.
    package final class HashContext {
        private let context: OpaquePointer?
        private let size: Int
        private var isSound: Bool = true

        package init?(_ hash: Hash) {
            keepOpenSSLPastExit()
            context = EVP_MD_CTX_new()
            size = hash.size
            let function: OpaquePointer? =
                switch hash {
                case .md5: EVP_md5()
                case .sha1: EVP_sha1()
                case .sha256: EVP_sha256()
                case .sha512: EVP_sha512()
                case .truncatedSHA512: EVP_sha512_256()
                }
            guard context != nil, EVP_DigestInit_ex(context, function, nil) == 1 else {
                ERR_clear_error()
                return nil
            }
        }

        deinit { EVP_MD_CTX_free(context) }

        package func update(with bytes: UnsafeRawBufferPointer) {
            isSound = isSound && EVP_DigestUpdate(context, bytes.baseAddress, bytes.count) == 1
        }

        /// Call it once. Nil if the library has failed.
        package func finish() -> [UInt8]? {
            var digest = [UInt8](repeating: 0, count: size)
            return isSound && EVP_DigestFinal_ex(context, &digest, nil) == 1 ? digest : nil
        }
    }
#endif
