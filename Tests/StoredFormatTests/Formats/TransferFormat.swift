import FerryTestSupport
import Foundation
import Testing

@testable import FerryTransfers

/// Written through the journal, as a queue would have to use this machine's paths and clock to reach these states.
struct TransferFormat: StoredFormat {
    let name = "transfers"

    private let file = "journal.sqlite"
    private let settings = Settings(concurrency: 7, command: ["/usr/bin/logger", "a b"], notifies: true)
    private let remains = """
        {"version": 1, "place": {"path": "/srv/downloads/lost", "isFolder": false}, "bytesReceived": 10,
         "bytesExpected": 30, "ticket": {"id": "0123456789abcdef0123456789abcdef", "url": "https://example.test/lost"}}
        """

    private let unfinishedUpload = """
        {"version": 1, "dialect": "tus", "location": {"address": "https://example.test/inbox/1", "borrowed": []},
         "path": "/srv/downloads/letter", "offset": 5, "mayBeComplete": true, "file": {"size": 9, "inode": 7,
         "modified": {"seconds": 1, "nanoseconds": 2}, "changed": {"seconds": 3, "nanoseconds": 4}}}
        """

    func write(in folder: TemporaryDirectory) async throws -> Int {
        let journal = try TransferJournal(path: folder.file(file).path)
        func add(_ request: FerryTransferRequest, reply: String = "", _ change: (inout Record) throws -> Void) throws {
            let transfer = try NewTransfer(request, defaultProxies: .direct, list: "list", umask: 0o027)
            var record = try #require(try journal.insert(transfer))
            try change(&record)
            try journal.update(record)
            guard record.state.isFinished else { return }
            try journal.forgetJob(of: record.number, onlyIfSecret: record.state == .failed)
            // This also keeps it from being dropped after a week.
            try journal.addCompletion(record, reply: Data(reply.utf8))
        }
        try add(elaborate(version: 2)) { $0.state = .paused }
        try add(upload(version: 2)) { record in
            record.state = .waitingForCredential
            record.isRepeatable = false
            record.uploadURL = try url("https://example.test/inbox/1")
        }
        try journal.setUpload(FerryUploadResumeData(encoded: Data(unfinishedUpload.utf8)), withKey: "key", of: 2)
        try add(download("later")) { $0.start = farAhead }
        try add(.download(for: FerryRequest(url: url("https://example.test/done")), into: place("")), reply: "thanks") {
            ($0.state, $0.end, $0.status, $0.savedPath) = (.succeeded, longAgo, 203, "/srv/downloads/done.txt")
            ($0.bytes, $0.total) = (5_000_000_000, 5_000_000_000)
        }
        try add(download("lost")) {
            var error = FerryError(.truncatedBody, "The body broke off")
            (error.url, error.mayHaveReachedServer) = ($0.url, true)
            ($0.state, $0.end, $0.failure, $0.failureCount) = (.failed, longAgo + 0.5, StoredError(error), 11)
            ($0.bytes, $0.total, $0.mostBytes) = (10, 30, 20)
            $0.claimedName = "lost (1)"
            $0.firstStart = longAgo
            $0.remains = try FerryResumeData(encoded: Data(remains.utf8))
        }
        try add(download("dropped")) { ($0.state, $0.end) = (.cancelled, longAgo) }
        try journal.set("settings", to: settings)
        try journal.set("announced", to: 2)
        journal.close()
        for name in try folder.names() where name != file { try folder.remove(name) }
        return try await folder.sqliteVersion(file)
    }

    func check(_ folder: TemporaryDirectory) async throws {
        let version = try await folder.sqliteVersion(file)
        let journal = try TransferJournal(path: folder.file(file).path)
        #expect(try journal.setting("settings") == settings && journal.setting("announced") == 2)
        try checkJob(journal.job(of: 1), isFor: elaborate(version: version))
        #expect(try journal.job(of: 1)?.options.umask == (version < 2 ? 0 : 0o027))
        try checkJob(journal.job(of: 2), isFor: upload(version: version))
        let resumeData = try FerryUploadResumeData(encoded: Data(unfinishedUpload.utf8))
        #expect(try journal.upload(of: 2) == (version < 2 ? nil : resumeData))
        try checkJob(journal.job(of: 5), isFor: download("lost"))
        journal.close()

        let queue = try await open(in: folder)
        let all = try await queue.transfers()
        try #require(all.map(\.state) == [.paused, .waitingForCredential, .queued, .succeeded, .failed, .cancelled])
        #expect(all.map(\.url.lastPathComponent) == ["feed", "inbox", "later", "done", "lost", "dropped"])
        let files = ["feed", "letter", "later", "done.txt", "lost", "dropped"]
        #expect(all.map(\.file.path) == files.map { "/srv/downloads/" + $0 })
        #expect(all.map(\.record.kind) == [.download, .upload, .download, .downloadIntoFolder, .download, .download])
        #expect(all.map(\.record.end) == [nil, nil, nil, longAgo, longAgo + 0.5, longAgo])
        #expect(try await queue.transfers(inGroup: "Café").map(\.id) == [all[0].id])
        #expect(all[0].url.absoluteString == "https://example.test/feed" && all[0].priority == -3)
        #expect(all[0].record.needs == [.unmetered, .notCellular, .mainsPower] && all[0].record.repeatSeconds == 90.5)
        #expect(all[0].record.start == farAhead && all[2].nextStart == farAhead)
        #expect(all[0].label == "Morning news" && all[1].label == nil)
        #expect(all[0].record.isRepeatable && all[0].record.leavesCompletions)
        #expect(!all[1].record.isRepeatable && !all[1].record.leavesCompletions)
        #expect(all[3].status?.code == 203 && all[3].progress.bytes == 5_000_000_000)
        #expect(all[4].progress.bytes == 10 && all[4].progress.totalBytes == 30 && all[4].record.mostBytes == 20)
        #expect(all[4].error?.code == .truncatedBody && all[4].error?.message == "The body broke off")
        #expect(all[4].error?.url == all[4].url && all[4].error?.mayHaveReachedServer == true)
        #expect(try all[4].failureCount == 11 && all[4].record.remains == FerryResumeData(encoded: Data(remains.utf8)))

        if version >= 2 { #expect(all[1].uploadURL?.absoluteString == "https://example.test/inbox/1") }
        if version >= 2 {
            #expect(all.map(\.record.list) == ["list", nil, "list", "list", "list", "list"])
            #expect(all[4].record.claimedName == "lost (1)" && all[4].record.firstStart == longAgo)
        }

        let completions: [FerryTransferCompletion] = try await queue.completions.prefix(3).reduce(into: []) {
            $0.append($1)
        }
        #expect(completions.map(\.id) == [1, 2, 3] && completions.map(\.transfer.id) == all[3...].map(\.id))
        #expect(completions.map(\.reply) == [Data("thanks".utf8), Data(), Data()])
        await queue.close()
        withExtendedLifetime(folder) {}
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try await folder.sqlite(file, "PRAGMA user_version = \(version + 1)")
        try await folder.expectRefusal(.databaseTooNew, saying: "newer Ferry") {
            _ = try await open(in: folder)
        }
    }

    private func checkJob(_ stored: Job?, isFor transfer: FerryTransferRequest) throws {
        let job = try #require(stored)
        let (request, wanted) = (job.request(needing: []), transfer.request)
        #expect(request.url == wanted.url && request.method == wanted.method && request.headers == wanted.headers)
        #expect(request.credential == wanted.credential && request.timeouts == wanted.timeouts)
        #expect(request.redirectPolicy?.limit == (wanted.redirectPolicy ?? .follow()).limit)

        let (retries, policy) = (job.retryPolicy, wanted.retryPolicy ?? .transfers)
        #expect(retries.limit == policy.limit && retries.jitter == policy.jitter)
        #expect(retries.initialDelay == policy.initialDelay && retries.maximumDelay == policy.maximumDelay)
        #expect(retries.maximumRetryAfter == policy.maximumRetryAfter)
        #expect(retries.statusCodes == policy.statusCodes && retries.errorCodes == policy.errorCodes)

        #expect(retries.timeLimit == policy.timeLimit && request.decompressesResponse == wanted.decompressesResponse)

        let (options, given) = (job.options, transfer.options)
        #expect(options.sha256 == given.sha256 && options.expectedMediaType == given.expectedMediaType)
        #expect(options.connections == given.connections && options.existingFile == given.existingFile)
        #expect(options.rateLimit?.bytesPerSecond == given.rateLimit?.bytesPerSecond)
        #expect(options.replacesOnlyIfChanged == given.replacesOnlyIfChanged)
        #expect(options.replacesDestination == given.replacesDestination)
        #expect(job.uploadOptions.resumption == transfer.uploadOptions.resumption)
        #expect(job.uploadOptions.metadata == transfer.uploadOptions.metadata)
        #expect(job.uploadOptions.chunkSize == transfer.uploadOptions.chunkSize)

        var session = FerrySession.Configuration()
        try job.connection.apply(to: &session)
        #expect(session.proxies == transfer.proxies ?? .direct)
        #expect(session.tls.roots == transfer.tls.roots && session.tls.pins == transfer.tls.pins)
        #expect(session.tls.verifiesServer == transfer.tls.verifiesServer)
        #expect(session.tls.minimumVersion == transfer.tls.minimumVersion)
        #expect(parts(of: session.tls.clientCertificate) == parts(of: transfer.tls.clientCertificate))
    }

    private func parts(of identity: FerryClientCertificate?) -> [AnyHashable] {
        let sources: [AnyHashable] = [identity?.certificate, identity?.key].map { source in
            switch source {
            case .file(let url): AnyHashable(url)
            case .data(let data): AnyHashable(data)
            case nil: AnyHashable(false)
            }
        }
        return sources + [AnyHashable(identity?.passphrase), AnyHashable(identity?.hosts)]
    }

    /// With nothing left at its default.
    private func elaborate(version: Int) throws -> FerryTransferRequest {
        var request = FerryRequest(
            url: try url("https://example.test/feed?key=sample"), headers: ["X-A": "1", "x-a": "é"])
        request.credential = FerryCredential(user: "ada", password: "sample")
        request.timeouts = FerryTimeouts(connect: .seconds(1.5), idle: .seconds(2), total: .seconds(3))
        request.redirectPolicy = .follow(limit: 4)
        request.networkPolicy = FerryNetworkPolicy(allowsCellular: false)
        var policy = FerryRetryPolicy.transient(limit: 5)
        (policy.initialDelay, policy.maximumDelay, policy.maximumRetryAfter) = (.seconds(6), .seconds(7), .seconds(8))
        (policy.jitter, policy.statusCodes, policy.errorCodes) = (0.125, [418, 503], [.connectionLost, .tlsFailed])
        request.retryPolicy = policy

        var transfer = FerryTransferRequest.download(for: request, to: place("feed"))
        (transfer.priority, transfer.group, transfer.earliestStart) = (-3, "Café", farAhead)
        transfer.label = "Morning news"
        (transfer.repeatInterval, transfer.isDiscretionary, transfer.options) = (
            .seconds(90.5), true, SampleDownload.options
        )
        (transfer.options.connections, transfer.options.rateLimit) = (9, FerryRateLimit(bytesPerSecond: 10))
        (transfer.options.replacesOnlyIfChanged, transfer.options.existingFile) = (true, .fail)
        transfer.tls.roots = .system + .file(place("ca.pem")) + .directory(place("roots/")) + .data(Data([1, 2]))
        (transfer.tls.verifiesServer, transfer.tls.minimumVersion) = (false, .tls13)
        var pin = try FerryPublicKeyPin("sha256//" + SampleDownload.digest)
        pin.matchesIssuers = false
        transfer.tls.pins = ["example.test": [pin]]
        transfer.tls.clientCertificate = .file(place("me.pem"), key: place("me.key"), passphrase: "sample")
        transfer.tls.clientCertificate?.hosts = ["example.test"]
        transfer.proxies = .environment([
            "https_proxy": "http://bo:sample@proxy.test:3128", "all_proxy": "socks5h://proxy.test:1080",
            "no_proxy": "near.test",
        ])
        transfer.proxies?.choices["ftp"] = .invalid(message: "The proxy is not valid")
        transfer.proxies?.credential = FerryCredential(user: "cy", password: "sample")
        if version >= 2 {
            transfer.request.decompressesResponse = false
            transfer.request.retryPolicy?.timeLimit = .seconds(11)
            transfer.options.replacesDestination = false
        }
        return transfer
    }

    private func upload(version: Int) throws -> FerryTransferRequest {
        var request = FerryRequest(url: try url("https://example.test/inbox"), method: .post)
        (request.credential, request.redirectPolicy) = (FerryCredential(token: "sample-token"), .never)
        var transfer = FerryTransferRequest.upload(for: request, fromFile: place("letter"))
        (transfer.tls.clientCertificate, transfer.leavesCompletions) = (.data(Data([3]), key: Data([4])), false)
        transfer.tls.clientCertificate?.hosts = ["*"]
        if version >= 2 {
            transfer.uploadOptions.resumption = .tus
            transfer.uploadOptions.metadata = ["title": "é"]
            transfer.uploadOptions.chunkSize = 12
        }
        return transfer
    }

    private func download(_ name: String) throws -> FerryTransferRequest {
        .download(for: FerryRequest(url: try url("https://example.test/" + name)), to: place(name))
    }

    /// Never opened, as nothing in the sample is due.
    private func place(_ name: String) -> URL { URL(filePath: "/srv/downloads/" + name) }

    private func open(in folder: TemporaryDirectory) async throws -> FerryTransferQueue {
        var configuration = FerryTransferQueue.Configuration()
        configuration.transport = CannedTransport.unused
        return try await FerryTransferQueue(journal: folder.file(file), configuration: configuration)
    }
}
