/// A library's state for decoding a compressed stream.
protocol StreamDecoder: AnyObject {
    /// Decodes until the input is used up, the output is full or the stream ends.
    ///
    /// After the end, a decoder whose coding allows several streams is ready for the next.
    func decode(
        _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
    ) throws(DecoderFault) -> DecoderStep
}

/// What one call of a decoder did.
struct DecoderStep {
    var consumed: Int
    var produced: Int
    /// Whether the stream has ended, with all its output given and its checksum verified.
    var isEnd: Bool
}

/// Why a body cannot be decoded.
enum DecoderFault: Error {
    case damaged(String)
    case wrongFormat
    case cutShort
    case trailingBytes
    case missingTrait(String)
    case windowTooLarge(mebibytes: Int)
    case outOfMemory

    /// The end of a sentence whose subject is the body.
    var predicate: String {
        switch self {
        case .damaged(let reason): "is damaged: \(reason)"
        case .wrongFormat: "is not in that format; the server's Content-Encoding may be wrong"
        case .cutShort: "ends before its compressed stream does"
        case .missingTrait(let name): "cannot be decoded: Ferry was built without its \(name) trait"
        case .trailingBytes: "has other bytes after the end of its compressed stream"
        case .windowTooLarge(let mebibytes): "needs a window above the limit of \(mebibytes) MiB"
        case .outOfMemory: "cannot be decoded for lack of memory"
        }
    }
}
