import FerryCommandLine

/// An error that a chat can show and then continue. Any other command exits with it, and also prints the advice.
struct ClientError: Error, CustomStringConvertible {
    let description: String
    let advice: String?
    let status: Failure.Status

    init(_ cause: String, advice: String? = nil, status: Failure.Status = .other) {
        description = cause
        self.advice = advice
        self.status = status
    }
}
