import ChatCaveKit
import Ferry
import FerryCommandLine

extension Failure {
    /// Gives an error its exit status, and what the user can try.
    init(explaining error: any Error) {
        switch error {
        case let failure as Failure: self = failure
        case let error as ClientError: self.init(error.description, advice: error.advice, status: error.status)
        case let error as ChatCaveError:
            let (status, advice): (Status, String?) = error.verdict
            let cause: Substring = error.message.hasSuffix(".") ? error.message.dropLast() : error.message[...]
            self.init(String(cause), advice: advice, status: status)
        case FerryError.Code.invalidURL: self.init("\(error)", advice: "Write it as https://host:port", status: .badURL)
        default: self.init("\(error)")
        }
    }
}

extension ChatCaveError {
    fileprivate var verdict: (status: Failure.Status, advice: String?) {
        switch code {
        case .notSignedIn: (.loginDenied, "Run 'chatcave signin'")
        case .wrongPassword: (.loginDenied, "Try again, or make an account with 'chatcave signup'")
        // These have several causes, and the server's message says which one applies.
        case .nameTaken, .notAllowed, .notFound, .invalidInput: (.httpStatus, nil)
        case .restored: (.httpStatus, "Look at the room again, and then try again")
        case .tooManyTries: (.httpStatus, "Try again later")
        case .unexpectedReply: (.unexpectedReply, "Check that this URL is a ChatCave server's")
        default: transportVerdict
        }
    }

    private var transportVerdict: (status: Failure.Status, advice: String?) {
        let again: String = mayHaveTakenEffect ? "It may have been done; check before you try again" : "Try again"
        return switch (cause as? FerryError)?.code {
        case FerryError.Code.hostNotFound?: (.hostNotFound, "Check the name's spelling, and your network")
        case FerryError.Code.cannotConnect?: (.cannotConnect, "Check the address, and that the server is running")
        case FerryError.Code.connectTimedOut?, FerryError.Code.idleTimedOut?: (.timedOut, again)
        case FerryError.Code.certificateUntrusted?:
            (.certificate, "If you trust its issuer, pass the CA certificate with --cacert")
        case FerryError.Code.certificateExpired?, FerryError.Code.certificateNotYetValid?,
            FerryError.Code.certificateWrongHost?:
            (.certificate, "Check the URL and this machine's clock, or tell the server's owner")
        case FerryError.Code.tlsFailed?: (.other, "If the server has no certificate, its URL starts with http://")
        case FerryError.Code.unacceptableStatus?: (.httpStatus, again)
        default: (.other, isTemporary ? again : nil)
        }
    }
}
