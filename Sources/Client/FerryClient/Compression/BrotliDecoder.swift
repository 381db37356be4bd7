#if FERRY_BROTLI
    internal import CFerryBrotli

    /// Decodes brotli (RFC 7932), whose window is at most 16 MiB.
    final class BrotliDecoder: StreamDecoder {
        private let state: OpaquePointer

        init() throws(DecoderFault) {
            guard let state = BrotliDecoderCreateInstance(nil, nil, nil) else { throw .outOfMemory }
            self.state = state
        }

        deinit { BrotliDecoderDestroyInstance(state) }

        func decode(
            _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
        ) throws(DecoderFault) -> DecoderStep {
            var (unread, room): (Int, Int) = (input.count, output.count)
            var source: UnsafePointer<UInt8>? = input.baseAddress?.assumingMemoryBound(to: UInt8.self)
            var target: UnsafeMutablePointer<UInt8>? = output.baseAddress?.assumingMemoryBound(to: UInt8.self)
            let result: BrotliDecoderResult = BrotliDecoderDecompressStream(
                state, &unread, &source, &room, &target, nil)
            guard result != BROTLI_DECODER_RESULT_ERROR else {
                let code: BrotliDecoderErrorCode = BrotliDecoderGetErrorCode(state)
                if code == BROTLI_DECODER_ERROR_FORMAT_WINDOW_BITS { throw .windowTooLarge(mebibytes: 16) }
                throw .damaged("the decoder reports \(String(cString: BrotliDecoderErrorString(code)))")
            }
            return DecoderStep(
                consumed: input.count - unread, produced: output.count - room,
                isEnd: result == BROTLI_DECODER_RESULT_SUCCESS)
        }
    }
#endif
