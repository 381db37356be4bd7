import FerryCore
import FerryPlatform

/// Decodes the first bytes of a compressed file, to tell whether the server has compressed it a second time.
struct CodingProbe {
    /// Enough for the longest gzip header or the first zstd block.
    private static let maximumInputBytes: Int = 256 << 10

    private let signature: [UInt8]
    private var decoder: ContentDecoder
    private var inputCount: Int = 0
    private var output: [UInt8] = []
    private var isInWrongFormat: Bool = false

    /// Nil for a format that has no signature to look for.
    init?(_ coding: ContentCoding) {
        switch coding {
        case .gzip: signature = [0x1F, 0x8B, 0x08]
        case .zstd: signature = [0x28, 0xB5, 0x2F, 0xFD]
        case .deflate, .brotli: return nil
        }
        decoder = ContentDecoder(coding)
    }

    /// Whether the body is in the format, and what it decodes to is not.
    var isCompressedOnce: Bool { !isInWrongFormat && output != signature }

    /// Takes the next chunk of the body, and returns whether it has seen enough.
    mutating func add(_ chunk: Data) -> Bool {
        inputCount += chunk.count
        do {
            try chunk.withUnsafeBytes { try decode($0) }
        } catch {
            if case DecoderFault.wrongFormat = error { isInWrongFormat = true }
            return true
        }
        return output.count == signature.count || inputCount >= Self.maximumInputBytes
    }

    private mutating func decode(_ input: UnsafeRawBufferPointer) throws {
        var rest: UnsafeRawBufferPointer = input
        while output.count < signature.count {
            var buffer = [UInt8](repeating: 0, count: signature.count - output.count)
            let step: DecoderStep = try buffer.withUnsafeMutableBytes { try decoder.decode(rest, into: $0) }
            guard step.consumed > 0 || step.produced > 0 else { return }
            output += buffer.prefix(step.produced)
            rest = rest.skipping(step.consumed)
        }
    }
}
