import FerryClient

/// A server-sent event.
public struct FerryEvent: Hashable, Sendable {
    /// The event's `event` field, or "message" if it has none.
    public var type: String

    /// Its `data` fields, joined by line feeds.
    public var data: String

    /// The last `id` that the stream gave, in this event or an earlier one. Nil if there was none, or it was empty.
    public var id: String?

    /// Makes an event.
    public init(type: String = "message", data: String, id: String? = nil) {
        self.type = type
        self.data = data
        self.id = id
    }
}
