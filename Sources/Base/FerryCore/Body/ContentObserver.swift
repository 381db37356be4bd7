/// Learns from a layer above whether a response's content was sound, which only decoding it can show.
package protocol ContentObserver: AnyObject, Sendable {
    /// The content has been decoded to its end, or has failed with `error`.
    func contentDidEnd(error: (any Error)?) async
}
