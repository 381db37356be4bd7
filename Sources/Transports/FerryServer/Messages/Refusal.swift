import FerryCore

/// An error response that the server generates itself.
struct Refusal: Error {
    let status: FerryStatus
    let message: String

    init(_ status: FerryStatus, _ message: String) {
        self.status = status
        self.message = message
    }

    /// For what went wrong while a request was read.
    init(_ error: FerryError) {
        switch error.code {
        case .idleTimedOut: self.init(408, "The request came too slowly")
        case .bodyTooLarge: self.init(413, error.message)
        case .headersTooLarge: self.init(431, error.message)
        default: self.init(400, error.message)
        }
    }
}
