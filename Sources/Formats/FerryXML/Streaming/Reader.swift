import FerryBytes

/// Drives a parser from an async source, one slice at a time.
final class Reader {
    /// A `>` can end a record, and in little-endian UTF-16 so can the zero after it.
    private static let pauses = ByteSet([.greaterThan, 0])

    let parser: PushParser
    private let input: ChunkPuller
    private var isFinished: Bool = false
    private var slice: [UInt8] = []
    private var failure: FerryXMLError?

    init(_ input: ChunkPuller, options: FerryXMLReadingOptions) {
        self.input = input
        parser = PushParser(options: options)
    }

    /// Parses a slice onto the tape, or returns false at the end.
    ///
    /// A fault in a slice is thrown by the next call, so that what came before it can be handed over first.
    func advance() async throws -> Bool {
        if let failure = failure.take() { throw failure }
        guard !isFinished else { return false }
        // This stays true if the source throws.
        isFinished = true
        slice.removeAll(keepingCapacity: true)
        let hasMore: Bool = try await input.append(to: &slice, upTo: PushParser.sliceSize, pausingAfter: Self.pauses)
        do throws(FerryXMLError) {
            if hasMore { try slice.withUnsafeBufferPointer(parser.feed) } else { try parser.finish() }
            isFinished = !hasMore
        } catch {
            failure = error
        }
        return true
    }
}
