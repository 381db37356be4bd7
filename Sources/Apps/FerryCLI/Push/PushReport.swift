import FerryJSON
import FerryPush
import FoundationEssentials

/// Prints a result for each token, in the order that the tokens were given.
struct PushReport {
    private let tokens: [FerryDeviceToken]
    private let printsJSON: Bool
    /// Results that wait for an earlier token's.
    private var early: [FerryDeviceToken: FerryPushResult] = [:]
    private var printedCount: Int = 0
    private var acceptedCount: Int = 0
    private var firstProblem: FerryPushResult?

    init(tokens: [FerryDeviceToken], printsJSON: Bool) {
        self.tokens = tokens
        self.printsJSON = printsJSON
    }

    mutating func add(_ result: FerryPushResult, for token: FerryDeviceToken) throws {
        early[token] = result
        while printedCount < tokens.count, early[tokens[printedCount]] != nil { try printNext() }
    }

    /// Reports the tokens that were never tried.
    mutating func finish() throws {
        while printedCount < tokens.count { try printNext() }
        try Output.standard.flush()
    }

    /// Nil if all were accepted.
    var failure: Failure? {
        guard let problem = firstProblem else { return nil }
        let verdict: (status: Failure.Status, advice: String?)? = (problem.error as? FerryError)?.verdict
        let subject: String =
            tokens.count == 1
            ? "The push" : "APNs confirmed \(acceptedCount) of \(tokens.count) pushes. The first unconfirmed push"
        return Failure(
            subject + (problem.outcome == .unknown ? "'s outcome is \(problem)" : " was \(problem)"),
            advice: Self.advice(for: problem) ?? verdict?.advice, status: verdict?.status ?? .httpStatus)
    }

    private mutating func printNext() throws {
        let token: FerryDeviceToken = tokens[printedCount]
        let result: FerryPushResult? = early.removeValue(forKey: token)
        printedCount += 1
        if result?.isAccepted == true { acceptedCount += 1 } else if firstProblem == nil { firstProblem = result }
        guard printsJSON else { return try Output.standard.writeLine("\(token)  \(result?.description ?? "not sent")") }
        let object: FerryJSONValue = [
            "token": .string(token.hex),
            "status": result?.status.map { FerryJSONValue(integerLiteral: Int64($0.code)) } ?? .null,
            "reason": Self.text(result?.reason?.description),
            "outcome": .string((result?.outcome ?? .notSent).description),
            "error": Self.text(result?.error.map { ($0 as? FerryError)?.message ?? "Interrupted" }),
            "id": Self.text(result?.id?.uuidString.lowercased()),
        ]
        try Output.standard.writeLine(object.description)
    }

    private static func text(_ value: String?) -> FerryJSONValue { value.map { .string($0) } ?? .null }

    private static func advice(for result: FerryPushResult) -> String? {
        if result.outcome == .unknown { return "It may have been delivered, so sending it again may show it twice" }
        if result.deadSince != nil { return "Stop using that token" }
        if result.status?.code ?? 0 >= 500 { return "Try again in 15 minutes" }
        return switch result.reason {
        case .badDeviceToken?, .badCertificateEnvironment?, .badEnvironmentKeyIDInToken?:
            "Use --sandbox for a development build, and omit it otherwise"
        case .deviceTokenNotForTopic?, .topicDisallowed?, .badTopic?: "Check --topic and --push-type"
        case .invalidProviderToken?: "Check --key, --key-id and --team-id"
        case .expiredProviderToken?: "Check this machine's clock"
        default: nil
        }
    }
}
