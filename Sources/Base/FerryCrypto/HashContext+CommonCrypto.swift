#if canImport(Darwin)
    internal import CommonCrypto

    /// A digest that is computed piece by piece.
    package final class HashContext {
        private let add: (UnsafeRawPointer?, CC_LONG) -> Void
        private let end: (UnsafeMutablePointer<UInt8>) -> Void
        private let size: Int

        package convenience init?(_ hash: Hash) {
            switch hash {
            case .md5:
                let md5: any MD5Functions = CommonCryptoMD5()
                self.init(hash, CC_MD5_CTX(), md5.start, md5.update, md5.finish)
            case .sha1: self.init(hash, CC_SHA1_CTX(), CC_SHA1_Init, CC_SHA1_Update, CC_SHA1_Final)
            case .sha256: self.init(hash, CC_SHA256_CTX(), CC_SHA256_Init, CC_SHA256_Update, CC_SHA256_Final)
            case .sha512: self.init(hash, CC_SHA512_CTX(), CC_SHA512_Init, CC_SHA512_Update, CC_SHA512_Final)
            case .truncatedSHA512: return nil
            }
        }

        private init<State>(
            _ hash: Hash, _ empty: State, _ start: (UnsafeMutablePointer<State>?) -> Int32,
            _ update: @escaping (UnsafeMutablePointer<State>?, UnsafeRawPointer?, CC_LONG) -> Int32,
            _ final: @escaping (UnsafeMutablePointer<UInt8>?, UnsafeMutablePointer<State>?) -> Int32
        ) {
            var state: State = empty
            _ = start(&state)
            add = { _ = update(&state, $0, $1) }
            end = { _ = final($0, &state) }
            size = hash.size
        }

        package func update(with bytes: UnsafeRawBufferPointer) {
            // CommonCrypto counts in 32 bits.
            let step: Int = 1 << 30
            for start in stride(from: 0, to: bytes.count, by: step) {
                add(bytes.baseAddress?.advanced(by: start), CC_LONG(min(step, bytes.count - start)))
            }
        }

        /// Call it once.
        package func finish() -> [UInt8]? {
            var digest = [UInt8](repeating: 0, count: size)
            end(&digest)
            return digest
        }
    }

    /// Apple deprecates MD5, which Digest authentication still needs. A call through a protocol gives no warning.
    private protocol MD5Functions {
        func start(_ state: UnsafeMutablePointer<CC_MD5_CTX>?) -> Int32
        func update(_ state: UnsafeMutablePointer<CC_MD5_CTX>?, _ bytes: UnsafeRawPointer?, _ count: CC_LONG) -> Int32
        func finish(_ digest: UnsafeMutablePointer<UInt8>?, _ state: UnsafeMutablePointer<CC_MD5_CTX>?) -> Int32
    }

    private struct CommonCryptoMD5: MD5Functions {
        @available(*, deprecated)
        func start(_ state: UnsafeMutablePointer<CC_MD5_CTX>?) -> Int32 { CC_MD5_Init(state) }

        @available(*, deprecated)
        func update(_ state: UnsafeMutablePointer<CC_MD5_CTX>?, _ bytes: UnsafeRawPointer?, _ count: CC_LONG) -> Int32 {
            CC_MD5_Update(state, bytes, count)
        }

        @available(*, deprecated)
        func finish(_ digest: UnsafeMutablePointer<UInt8>?, _ state: UnsafeMutablePointer<CC_MD5_CTX>?) -> Int32 {
            CC_MD5_Final(digest, state)
        }
    }
#endif
