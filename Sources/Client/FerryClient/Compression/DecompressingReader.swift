import FerryCore
import FerryPlatform

/// Decodes a body one bounded step at a time, as its consumer pulls.
final class DecompressingReader: BodyReader {
    /// The most that one step reads or writes.
    private static let stepSize: Int = 64 << 10
    private static let stepsPerYield: Int = 32

    private let request: FerryRequest
    /// Whether it gives the encoded bytes, and decodes them only to find damage.
    private let keepsCoding: Bool
    private let output: UnsafeMutableRawBufferPointer = .allocate(byteCount: stepSize, alignment: 1)
    private var source: FerryBody.AsyncIterator
    private var decoder: ContentDecoder
    private var input = Data()
    private var offset: Int = 0
    private var mayHoldOutput: Bool = false
    private var steps: Int = 0

    init(_ source: FerryBody.AsyncIterator, coding: ContentCoding, request: FerryRequest, keepsCoding: Bool) {
        self.keepsCoding = keepsCoding
        self.source = source
        self.decoder = ContentDecoder(coding)
        self.request = request
    }

    deinit { output.deallocate() }

    func read() async throws -> Data? {
        do {
            if offset == input.count, !mayHoldOutput {
                // Read the source to its end, so that its error surfaces and its connection is freed.
                guard let chunk = try await nextChunk() else {
                    try decoder.finish()
                    return nil
                }
                input = chunk
                offset = 0
                if keepsCoding { return chunk }
            }
            try await giveWay()
            let decoded: Data = try step()
            return keepsCoding ? Data() : decoded
        } catch let fault as DecoderFault {
            throw FerryError(.decompressionFailed, "The \(decoder.coding.rawValue) body \(fault.predicate)")
                .during(request, mayHaveReachedServer: true)
        }
    }

    private func nextChunk() async throws -> Data? {
        do {
            return try await source.next()
        } catch let error as FerryError
            where error.attachments.contains(UnconfirmedEnd.self) && decoder.hasEndedOnlyStream
        {
            return nil
        }
    }

    private func step() throws -> Data {
        let step: DecoderStep = try input.withUnsafeBytes { bytes in
            let rest: UnsafeRawBufferPointer = bytes.skipping(offset)
            return try decoder.decode(rest.head(min(rest.count, Self.stepSize)), into: output)
        }
        offset += step.consumed
        mayHoldOutput = step.produced == output.count && !step.isEnd
        return output.baseAddress.map { Data(bytes: $0, count: step.produced) } ?? Data()
    }

    /// Checks for cancellation and suspension, since a few bytes can decode to gigabytes without any network wait.
    private func giveWay() async throws {
        steps = (steps + 1) % Self.stepsPerYield
        if steps == 0 { await Task.yield() }
        try Task.checkCancellation()
        try await request.load?.checkpoint()
    }
}

extension FerryBody {
    /// The body with one coding undone as it is read. With `keepingCoding` it stays encoded, and is only checked.
    package func decoding(_ coding: ContentCoding, for request: FerryRequest, keepingCoding: Bool = false) -> FerryBody
    {
        let provider = DerivedBody(of: self) {
            DecompressingReader($0, coding: coding, request: request, keepsCoding: keepingCoding)
        }
        return FerryBody(provider: provider, length: keepingCoding ? length : nil, mediaType: mediaType)
    }
}
