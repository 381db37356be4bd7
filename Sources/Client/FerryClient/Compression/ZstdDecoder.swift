#if FERRY_ZSTD
    internal import CFerryZstd

    /// Decodes Zstandard (RFC 8878) within the 8 MiB window that HTTP allows (RFC 9659).
    final class ZstdDecoder: StreamDecoder {
        private let context: OpaquePointer

        init() throws(DecoderFault) {
            guard let context = ZSTD_createDCtx() else { throw .outOfMemory }
            self.context = context
            ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, 23)
        }

        deinit { ZSTD_freeDCtx(context) }

        func decode(
            _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
        ) throws(DecoderFault) -> DecoderStep {
            var source = ZSTD_inBuffer(src: input.baseAddress, size: input.count, pos: 0)
            var target = ZSTD_outBuffer(dst: output.baseAddress, size: output.count, pos: 0)
            let result: Int = ZSTD_decompressStream(context, &target, &source)
            switch ZSTD_getErrorCode(result) {
            case ZSTD_error_no_error: return DecoderStep(consumed: source.pos, produced: target.pos, isEnd: result == 0)
            case ZSTD_error_frameParameter_windowTooLarge: throw .windowTooLarge(mebibytes: 8)
            case ZSTD_error_memory_allocation: throw .outOfMemory
            default: throw .damaged(String(cString: ZSTD_getErrorName(result)).lowercased())
            }
        }
    }
#endif
