import FerryCore

/// Which of a room's messages a request asks for.
struct MessageQuery {

    private(set) var since: Int?
    private var before: Int?
    private var limit: Int?

    /// Other parameters are ignored.
    init(_ query: UnsafeRawBufferPointer) throws(Problem) {
        var rest: UnsafeRawBufferPointer = query
        while !rest.isEmpty {
            let pair: UnsafeRawBufferPointer = rest.head(rest.firstIndex(of: UInt8(ascii: "&")) ?? rest.count)
            rest = rest.skipping(min(rest.count, pair.count + 1))
            let name: UnsafeRawBufferPointer = pair.head(pair.firstIndex(of: UInt8(ascii: "=")) ?? pair.count)
            let value: UnsafeRawBufferPointer = pair.skipping(min(pair.count, name.count + 1))
            if name.spells("since") {
                try Self.set(&since, to: Self.id(value))
            } else if name.spells("before") {
                try Self.set(&before, to: Self.id(value))
            } else if name.spells("limit") {
                guard let count = value.decimalValue, count > 0 else {
                    throw Problem(400, "The limit must be a whole number from 1 up")
                }
                try Self.set(&limit, to: Int(count))
            }
        }
    }

    /// Uses `Last-Event-ID` instead of `since`. A browser that reconnects sends both, and the header is more recent.
    mutating func resume(after lastEventID: String) { since = lastEventID.withBytes(Self.id) }

    /// Returns the requested ids, and the query and link relation of the next or previous page, if there is one.
    ///
    /// - Throws: A 404 for an id that the room never had. Ignoring it would hide messages from the client.
    func select(lastMessage: Int) throws(Problem) -> (ids: Range<Int>, link: (query: String, relation: String)?) {
        guard since ?? 0 <= lastMessage, before ?? 0 <= lastMessage, before != 0 else { throw Problem.noSuchMessage }
        let start: Int = (since ?? 0) + 1
        let ids: Range<Int> = start..<max(start, before ?? lastMessage + 1)
        guard let size = limit ?? before.map({ _ in Limits.defaultPageSize }), ids.count > size else {
            return (ids, nil)
        }
        guard since != nil else {
            return (ids.suffix(size), ("before=\(ids.upperBound - size)&limit=\(size)", "prev"))
        }
        let bound: String = before.map { "&before=\($0)" } ?? ""
        return (ids.prefix(size), ("since=\(start + size - 1)\(bound)&limit=\(size)", "next"))
    }

    /// Parses an id. Invalid text becomes `Int.max`, which no message has.
    private static func id(_ text: UnsafeRawBufferPointer) -> Int { text.identifier ?? .max }

    private static func set(_ parameter: inout Int?, to value: Int) throws(Problem) {
        guard parameter == nil else { throw Problem(400, "A parameter of the query is given twice") }
        parameter = value
    }
}
