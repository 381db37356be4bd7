/// Who made a request.
struct Caller: Sendable {
    let chatter: ChatterRecord
    /// Nil if the request came with a password.
    let session: SessionRecord?
}
