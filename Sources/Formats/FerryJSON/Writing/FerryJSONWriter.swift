import FerryBytes
import FerryPlatform

/// Writes JSON of any size a piece at a time, in constant memory.
///
/// ```swift
/// var writer = FerryJSONWriter { try await socket.write($0) }
/// try await writer.beginObject()
/// try await writer.write(key: "rows")
/// try await writer.beginArray()
/// for try await row in rows { try await writer.write(row) }
/// try await writer.finish()
/// ```
///
/// Each value at the root ends its line, so several of them make JSON Lines unless they are pretty-printed. Text is
/// gathered into chunks of about 32 KiB, and a write waits for the sink. A call that would produce invalid JSON throws
/// and writes nothing.
public struct FerryJSONWriter {
    private let encoder: FerryJSONEncoder
    private var printer: Printer
    private var output: ChunkSink

    /// Makes a writer that hands each chunk to `sink`. Once the sink has thrown, every flush throws that error.
    public init(encoder: FerryJSONEncoder = FerryJSONEncoder(), sink: @escaping (Data) async throws -> Void) {
        self.encoder = encoder
        self.printer = encoder.makePrinter()
        self.printer.endsLines = true
        self.output = ChunkSink(sink)
    }

    /// Opens an array.
    public mutating func beginArray() async throws {
        try printer.begin(isObject: false)
        try await flushIfFull()
    }

    /// Opens an object.
    public mutating func beginObject() async throws {
        try printer.begin(isObject: true)
        try await flushIfFull()
    }

    /// Writes a key exactly as it is given. Its value must come next.
    public mutating func write(key: String) async throws {
        try printer.write(key: key)
        try await flushIfFull()
    }

    /// Writes a value: an element, a key's value or a whole line.
    public mutating func write(_ value: some Encodable) async throws {
        let tree: FerryJSONValue = try encoder.tree(for: value)
        guard tree.fits(inDepth: PathStep.maximumDepth - printer.depth) else {
            throw FerryJSONError(.limitExceeded, PathStep.tooDeep)
        }
        try await write(tree: tree)
    }

    /// Closes the innermost array or object.
    public mutating func end() async throws {
        try printer.end()
        try await flushIfFull()
    }

    /// Sends all buffered output to the sink.
    public mutating func flush() async throws { try await output.drain(&printer.bytes) }

    /// Closes every open array and object, and flushes.
    public mutating func finish() async throws {
        while printer.depth > 0 { try printer.end() }
        try await flush()
    }

    /// Walks the tree itself, since indentation can make its text far larger than it is.
    private mutating func write(tree: FerryJSONValue) async throws {
        switch tree {
        case .array(let elements):
            try printer.begin(isObject: false)
            for element in elements { try await write(tree: element) }
            try printer.end()
        case .object(let members):
            try printer.begin(isObject: true)
            for (key, value) in printer.ordered(members) {
                try printer.write(key: key)
                try await write(tree: value)
            }
            try printer.end()
        default:
            try printer.write(tree)
        }
        try await flushIfFull()
    }

    @inline(__always)
    private mutating func flushIfFull() async throws {
        if printer.bytes.count >= ChunkSink.chunkSize { try await flush() }
    }
}

extension FerryJSONValue {
    fileprivate func fits(inDepth depth: Int) -> Bool {
        switch self {
        case .array(let elements): depth > 0 && elements.allSatisfy { $0.fits(inDepth: depth - 1) }
        case .object(let members): depth > 0 && members.allSatisfy { $0.value.fits(inDepth: depth - 1) }
        default: true
        }
    }
}
