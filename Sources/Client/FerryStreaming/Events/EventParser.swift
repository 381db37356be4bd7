import FerryClient
import FerryCore
import FerryPlatform

/// Turns the chunks of a `text/event-stream` into events (WHATWG HTML 9.2.6). It does no I/O.
package struct EventParser {
    static let defaultLimit: Int = 16 << 20
    private static let longestRetryMilliseconds: Int64 = 86_400_000

    /// The ID to resume from. The ID of an incomplete event does not count.
    package private(set) var lastID: String?
    /// The reconnection time that the stream last asked for.
    package private(set) var retry: Duration?

    /// Whether any line has been a comment or a field that the format knows.
    private(set) var hasSeenField: Bool = false
    private let maximumEventBytes: Int
    private var lines: LineSplitter
    private var pendingID: String?
    private var type: String = ""
    private var data: String?

    package init(maximumEventBytes: Int, lastID: String? = nil) {
        self.maximumEventBytes = max(0, min(maximumEventBytes, .max / 2))
        // With room for a field's name.
        lines = LineSplitter(maximumLength: self.maximumEventBytes + 64, repairsText: true)
        self.lastID = lastID
        pendingID = lastID
    }

    /// Takes the next chunk, once `nextEvent()` has given nil.
    package mutating func feed(_ chunk: Data) { lines.feed(chunk) }

    /// The next whole event; nil if that needs another chunk.
    package mutating func nextEvent() throws -> FerryEvent? {
        while let line = try nextLine() {
            if !line.isEmpty {
                try read(field: line.utf8)
            } else if let event = dispatch() {
                return event
            }
        }
        return nil
    }

    private var tooLarge: FerryError {
        FerryError(.bodyTooLarge, "An event exceeds the limit of \(maximumEventBytes) bytes")
    }

    private mutating func nextLine() throws -> String? {
        do { return try lines.nextLine() } catch FerryError.Code.bodyTooLarge { throw tooLarge }
    }

    /// Works on bytes: a combining mark after the colon or the space would make one `Character` with it.
    private mutating func read(field line: String.UTF8View) throws {
        let name: Substring.UTF8View = line.prefix { $0 != UInt8(ascii: ":") }
        var bytes: Substring.UTF8View = line[name.endIndex...].dropFirst()
        if bytes.first == UInt8(ascii: " ") { bytes = bytes.dropFirst() }
        let value = String(decoding: bytes, as: UTF8.self)
        if !hasSeenField {
            hasSeenField = ["", "data", "event", "id", "retry"].contains { name.elementsEqual($0.utf8) }
        }
        if name.elementsEqual("data".utf8) {
            guard (data.map { $0.utf8.count + 1 } ?? 0) + bytes.count <= maximumEventBytes else { throw tooLarge }
            data?.append("\n")
            if data == nil { data = value } else { data?.append(value) }
        } else if name.elementsEqual("event".utf8) {
            type = value
        } else if name.elementsEqual("id".utf8), !bytes.contains(0) {
            pendingID = value.isEmpty ? nil : value
        } else if name.elementsEqual("retry".utf8), !bytes.isEmpty, bytes.allSatisfy(\.isDigit) {
            retry = .milliseconds(min(value.withBytes(\.decimalValue) ?? .max, Self.longestRetryMilliseconds))
        }
    }

    private mutating func dispatch() -> FerryEvent? {
        defer { type = "" }
        lastID = pendingID
        return data.take().map { FerryEvent(type: type.isEmpty ? "message" : type, data: $0, id: lastID) }
    }
}
