/// Is told by a higher layer whether a response's content decoded successfully.
package protocol ContentObserver: AnyObject, Sendable {
    /// The content has been decoded to its end, or has failed with `error`.
    func contentDidEnd(error: (any Error)?) async
}
