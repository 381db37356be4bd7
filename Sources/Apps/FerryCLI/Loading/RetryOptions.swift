import Ferry

extension Flag {
    static let retry = Flag(
        "retry", value: .text("N"), help: "Retry up to N times after a transient failure, if that is safe")
    static let retryDelay = Flag(
        "retry-delay", value: .text("SECONDS"), help: "Use a fixed delay instead of backoff from about 1 s")
    static let retryMaxTime = Flag(
        "retry-max-time", value: .text("SECONDS"),
        help: "Stop retrying this long after the first attempt started")
    static let retryAllErrors = Flag(
        "retry-all-errors", help: "Let --retry retry any failure, even a POST that may have arrived")
    static let retryRefused = Flag("retry-connrefused", help: "No effect: --retry covers a refused connection")
}

/// Which failures are tried again. The statuses and waits are curl's.
struct RetryOptions: LoadOptions {
    static let flags = FlagGroup(
        "Retries", [.retry, .retryDelay, .retryMaxTime, .retryAllErrors, .retryRefused])

    private var policy: FerryRetryPolicy

    init(_ arguments: Arguments) throws {
        let limit: Int = try arguments.integer(.retry) ?? 0
        policy = .transient(limit: limit) { retry in
            let reason: String =
                switch retry.outcome {
                case .success(let response): "The server answered \(response.status)"
                case .failure(let error): error.message
                }
            let notice: String = "\(reason). Retry \(retry.number) of \(limit) in \(retry.delay.spelledOut)"
            if arguments[.verbose] { Console.shared.note("* \(notice)") } else { Console.shared.warn(notice) }
            return true
        }
        policy.statusCodes.insert(500)
        policy.retriesAllErrors = arguments[.retryAllErrors]
        if policy.retriesAllErrors, arguments[.fail] || arguments[.failWithBody] {
            policy.statusCodes.formUnion(400..<600)
        }
        policy.errorCodes.insert(.totalTimedOut)
        policy.timeLimit = try arguments.seconds(.retryMaxTime).flatMap { $0 > .zero ? $0 : nil }
        policy.initialDelay = .seconds(1)
        policy.maximumDelay = .seconds(600)
        policy.maximumRetryAfter = .seconds(3600)
        if let delay = try arguments.seconds(.retryDelay), delay > .zero {
            policy.initialDelay = delay
            policy.maximumDelay = delay
            policy.jitter = 0
        }
    }

    func configure(_ configuration: inout FerrySession.Configuration) { configuration.retryPolicy = policy }
}
