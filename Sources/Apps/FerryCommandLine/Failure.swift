/// An error as the user meets it: one line with the cause and what to try, and an exit status.
package struct Failure: Error {
    /// curl's numbers.
    package enum Status: Int32, CaseIterable {
        case other = 1
        case usage = 2
        case badURL = 3
        case proxyNotFound = 5
        case hostNotFound = 6
        case cannotConnect = 7
        case unexpectedReply = 8
        case remoteAccessDenied = 9
        case cutShort = 18
        case httpStatus = 22
        case cannotWrite = 23
        case uploadFailed = 25
        case cannotRead = 26
        case timedOut = 28
        case rangeRefused = 33
        case tlsFailed = 35
        case cannotResume = 36
        case cannotReadFileURL = 37
        case tooManyRedirects = 47
        case emptyReply = 52
        case connectionBroken = 56
        case clientCertificate = 58
        case certificate = 60
        case badEncoding = 61
        case fileTooLarge = 63
        case tlsUnavailable = 64
        case cannotRewind = 65
        case loginDenied = 67
        case remoteDiskFull = 70
        case badRoots = 77
        case remoteFileNotFound = 78
        case ssh = 79
        case pin = 90
        case streamReset = 92
        case socksFailed = 97
        /// What a shell reports for any program whose reader has gone.
        case closedPipe = 141
    }

    package let status: Status
    /// Nil if there is nothing to say, or it has been said.
    package let line: String?
    /// Lines to show below it, such as what a server has said.
    package var details: [String] = []

    package init(_ cause: String, advice: String? = nil, status: Status = .other) {
        self.status = status
        line = advice.map { "\(cause). \($0)." } ?? cause
    }

    /// Ends the command without a word.
    package init(quietly status: Status) {
        self.status = status
        line = nil
    }

    package static func usage(_ cause: String, advice: String? = nil) -> Failure {
        Failure(cause, advice: advice, status: .usage)
    }

    package func report() {
        if let line { Console.shared.error(line, overridesSilence: status == .usage) }
        Console.shared.explain(details)
    }
}
