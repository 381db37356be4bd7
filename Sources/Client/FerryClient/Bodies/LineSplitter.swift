import FerryCore
import FerryPlatform

/// Decodes chunks and cuts them into lines, with the same result wherever the chunks were cut.
package struct LineSplitter {
    private let maximumLength: Int
    private let repairsText: Bool
    private var decoder: TextDecoder
    /// A chunk that has not been through the decoder.
    private var undecoded: Data?
    private var chunk = Data()
    private var offset: Int = 0
    /// The start of a line that began in an earlier chunk.
    private var partial: [UInt8] = []
    private var followsCarriageReturn: Bool = false
    private var lineNumber: Int = 1

    package init(maximumLength: Int, repairsText: Bool, charset: String? = nil) {
        decoder = TextDecoder(label: charset)
        self.maximumLength = max(0, maximumLength)
        self.repairsText = repairsText
    }

    /// Takes the next chunk, once `nextLine()` has given nil.
    package mutating func feed(_ chunk: Data) { undecoded = chunk }

    /// The next whole line; nil if that needs another chunk.
    package mutating func nextLine() throws -> String? {
        if let bytes = undecoded.take() {
            chunk = decoder.isPassingThrough ? bytes : Data(try decode(bytes, isLast: false))
            offset = 0
        }
        guard offset < chunk.count else { return nil }
        let chunk: Data = chunk
        return try chunk.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            if followsCarriageReturn, bytes[offset] == 0x0A { offset += 1 }
            let rest: UnsafeRawBufferPointer = bytes.skipping(offset)
            let end: Int? = Self.firstTerminator(in: rest)
            let piece: UnsafeRawBufferPointer = rest.head(end ?? rest.count)
            guard partial.count + piece.count <= maximumLength else { throw tooLong }
            followsCarriageReturn = end.map { rest[$0] == 0x0D } ?? false
            offset += end.map { $0 + 1 } ?? rest.count
            if end != nil, partial.isEmpty { return try finishLine(piece) }
            partial.append(contentsOf: piece.bindMemory(to: UInt8.self))
            return end == nil ? nil : try finishPartialLine()
        }
    }

    /// What is left when the body has ended well.
    mutating func lastLine() throws -> String? {
        partial += try decode(Data(), isLast: true)
        return partial.isEmpty ? nil : try finishPartialLine()
    }

    private mutating func decode(_ bytes: Data, isLast: Bool) throws -> [UInt8] {
        var text: [UInt8] = []
        do { try decoder.convert(bytes, isLast: isLast, into: &text) } catch {
            throw FerryError(.decodingFailed, error.message(about: "The body") + error.advice)
        }
        return text
    }

    private var tooLong: FerryError {
        FerryError(.bodyTooLarge, "Line \(lineNumber) of the body exceeds the limit of \(maximumLength) bytes")
    }

    private mutating func finishPartialLine() throws -> String {
        let line: [UInt8] = partial
        partial = []
        return try line.withUnsafeBytes { try finishLine($0) }
    }

    private mutating func finishLine(_ line: UnsafeRawBufferPointer) throws -> String {
        let bytes: UnsafeBufferPointer<UInt8> = line.bindMemory(to: UInt8.self)
        guard bytes.count <= maximumLength else { throw tooLong }
        guard let text = repairsText ? String(decoding: bytes, as: UTF8.self) : String(validating: bytes, as: UTF8.self)
        else {
            let fault: String = "Line \(lineNumber) of the body is not valid \(decoder.encodingName)"
            throw FerryError(.decodingFailed, fault + TextError.invalidTextAdvice)
        }
        lineNumber += 1
        return text
    }

    /// Looks through a window at a time, or the search for a terminator that the text never uses would be quadratic.
    private static func firstTerminator(in bytes: UnsafeRawBufferPointer) -> Int? {
        guard let base = bytes.baseAddress else { return nil }
        for start in stride(from: 0, to: bytes.count, by: 512) {
            let window: UnsafeRawPointer = base + start
            let count: Int = min(512, bytes.count - start)
            let feed: Int? = memchr(window, 0x0A, count).map { UnsafeRawPointer($0) - window }
            let first: Int? = memchr(window, 0x0D, feed ?? count).map { UnsafeRawPointer($0) - window } ?? feed
            if let first { return start + first }
        }
        return nil
    }
}
