import Ferry
import FoundationEssentials

@testable import FerryClient
@testable import FerryCore
@testable import FerryTransfers

extension Target {
    /// Calls and replies, through the rules. No engine runs, as it would act on what they name.
    static let daemon: Target = Target(
        name: "daemon", binaries: daemonSeeds,
        words: """
            9223372036854775807 -9223372036854775808 170141183460469231731687303715884105727 1e308 -1e308 null \\u0000
            "running" "failed" "cancelled" "upload" "total":1, "start":1, "status":1, "savedPath":"", "bytesPerSecond":1,
            """, mutatesAsJSON: true
    ) { input in
        let damaged = FerryError(.daemonIncompatible, "Damaged")
        use(try? StateFolder.checked(input.text))
        if let reply: Reply = try? Coding.decode(Data(input), or: damaged) {
            use(
                reply.error?.error.description,
                FerryTransferProgress(reply.tally ?? Tally(), bytesPerSecond: 1).timeLeft)
            for record in (reply.transfers ?? []) + (reply.completions ?? []).map(\.record) { show(record) }
        }
        let call: Call = try Coding.decode(Data(input), or: damaged)
        let _: Call = expectSuccess("a call survives being sent") {
            try Coding.decode(Coding.encode(call), or: damaged)
        }
        if case .configure(let settings) = call { try settings.validate() }
        guard case .add(let transfers) = call else { return }
        for transfer in transfers { try follow(transfer) }
    }

    private static func show(_ record: Record) {
        let transfer = FerryTransfer(record: record)
        use(transfer.file, transfer.progress.timeLeft, transfer.status?.description, transfer.error?.description)
    }

    private static func follow(_ transfer: NewTransfer) throws {
        let (record, job): (Record, Job) = (transfer.record, transfer.job)
        var schedule = Schedule()
        schedule.enter(record.number, priority: record.priority, needs: record.needs, start: record.start)
        use(schedule.next(at: fixedDate), job.mayHoldSecret, job.request(needing: record.needs).description)
        let lost = FerryError(.connectionLost, "Lost")
        let success: Outcome = .success(status: 200, savedPath: nil, isUnchanged: false, reply: Data())
        for outcome in [success, .failure(lost), .offline(lost), .interrupted] {
            let verdict = Verdict(on: outcome, of: record, policy: job.retryPolicy, now: fixedDate, chance: 1)
            expectSuccess("what becomes of a transfer can be stored") { use(try Coding.encode(verdict.record)) }
            show(verdict.record)
        }
        try job.options.validate()
        var configuration: FerrySession.Configuration = .ephemeral
        try job.connection.apply(to: &configuration)
    }

    @Sendable
    private static func daemonSeeds() throws -> [[UInt8]] {
        var request = FerryRequest(url: fixedURL)
        (request.retryPolicy, request.credential) = (.transient(limit: 3), FerryCredential(user: "u", password: "p"))
        (request.headers, request.timeouts.total) = (["Accept": "*/*"], .seconds(9))
        var download: FerryTransferRequest = .download(for: request, to: URL(filePath: "/a/b"))
        (download.repeatInterval, download.earliestStart, download.group) = (.seconds(60), fixedDate, "g")
        download.options.rateLimit = FerryRateLimit(bytesPerSecond: 9)
        download.tls.pins = ["example.com": [FerryPublicKeyPin(sha256: Data(count: 32))]]
        let proxies: FerryProxyConfiguration = .all(through: try FerryProxy("socks5://u:p@proxy.example:1"))
        let transfer = try NewTransfer(download, defaultProxies: proxies)
        let calls: [Call] = [
            .add(transfers: [transfer]), .configure(settings: Settings(command: ["/a"])), .get(id: "1", after: .queued),
            .resume(id: "1", credential: nil), .list(group: "g", after: 1), .acknowledge(completion: 1),
        ]
        let reply = Reply(
            completions: [Completion(number: 1, record: transfer.record, reply: Data([1]))], tally: Tally(),
            error: StoredError(.noTransfer("1")))
        return try calls.map { Array(try Coding.encode($0)) } + [Array(try Coding.encode(reply))]
    }
}
