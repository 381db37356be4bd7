import Ferry

extension FerryError.Code {
    /// The queue has no transfer with this id.
    public static let transferNotFound = Self(rawValue: "transferNotFound")
    /// The transfer's state does not allow this, as when one that has succeeded is paused.
    public static let invalidTransferState = Self(rawValue: "invalidTransferState")
    /// The queue stopped during a request that is not safe to repeat, such as a POST. The server may have acted on it.
    public static let transferInterrupted = Self(rawValue: "transferInterrupted")
    /// Another queue, in this process or another, has the journal open.
    public static let journalBusy = Self(rawValue: "journalBusy")
    /// The daemon cannot be started or does not answer.
    public static let daemonUnavailable = Self(rawValue: "daemonUnavailable")
    /// The daemon uses another protocol version. Run `ferry daemon stop`, so that the next call starts the installed
    /// one.
    public static let daemonIncompatible = Self(rawValue: "daemonIncompatible")
}

extension FerryError {
    static func noTransfer(_ id: String) -> FerryError {
        FerryError(.transferNotFound, "There is no transfer \(id.quoted)")
    }
}
