import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct ResumeTests {
    let served = Served()
    var rig: Rig

    init() async throws { rig = try await Rig() }

    @Test func aRerunAsksOnlyForTheRest() async throws {
        let kept = try await rig.breakOff()
        #expect(kept?.bytesReceived == 8000 && kept?.bytesExpected == 20_000)
        #expect(try !rig.folder.names().contains("file"))
        rig.serve(served)
        let response = try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        let asked = try await rig.server.request(2).headers
        #expect(asked["range"] == "bytes=6976-" && asked["if-range"] == "\"one\"")
        #expect(response.status == 200 && response.expectedLength == 20_000 && rig.ranged == [false, true])
    }

    @Test(arguments: [(20_000, "\"one\"", 2), (20_001, "\"one\"", 3), (20_000, "\"two\"", 3)])
    func a416EndsADownloadOnlyIfItIsWholeAndUnchanged(total: Int, tag: String, requests: Int) async throws {
        let chunk = Data("HTTP/1.1 200 OK\r\nETag: \"one\"\r\nTransfer-Encoding: chunked\r\n\r\n4e20\r\n".utf8)
        let refusal = Script.reply("<html>", status: 416, headers: ["Content-Range": "bytes */\(total)", "ETag": tag])
        rig.server.on("*", .raw(chunk + served.bytes) + .close, refusal, Served.other.whole)
        try await failure(.truncatedBody) { try await rig.download() }
        #expect(try await rig.download().status == 200)
        try rig.expectOnlyFile(requests == 2 ? served.bytes : Served.other.bytes)
        #expect(rig.server.requests.count == requests)
    }

    @Test(arguments: [403, 416, 503])
    func anErrorPageNeverTouchesTheBytesHeld(status: Int) async throws {
        try await rig.breakOff()
        rig.server.on("*", .reply("<html>Sorry</html>", status: FerryStatus(code: status)))
        let error = try await failure(.unacceptableStatus) { try await rig.download() }
        #expect(error.resumeData?.bytesReceived == 8000)
        #expect(try Data(contentsOf: rig.leftover(".part")) == served.bytes.prefix(8000))
    }

    @Test(arguments: [Served(), .other])
    func a200IsAFreshDownload(answer: Served) async throws {
        try await rig.breakOff()
        rig.server.on("*", answer.whole)
        try await rig.download()
        try rig.expectOnlyFile(answer.bytes)
        #expect(rig.ranged == (answer.bytes == served.bytes ? [false, true] : [false, true, false]))
    }

    @Test(arguments: [Served.other.headers, Served().headers, [:], ["ETag": "W/\"one\""]] as [FerryHeaders])
    func aReplacedFileIsNotJoinedThoughIfRangeIsIgnored(headers: FerryHeaders) async throws {
        try await rig.breakOff()
        let new = Served(bytes: Served.other.bytes, headers: headers)
        rig.server.on("*") { new.answer($0, heedsIfRange: false) }
        try await rig.download()
        try rig.expectOnlyFile(new.bytes)
        #expect(rig.ranged == [false, true, false])
    }

    static let noon = "Fri, 02 Jan 2026 12:00:00 GMT"
    static let later = "Fri, 02 Jan 2026 12:05:00 GMT"

    @Test(
        arguments: [
            (FerryHeaders(), false), (["ETag": "W/\"one\""], false), (["Last-Modified": noon], false),
            (["Last-Modified": noon, "Date": noon], false), (["Last-Modified": noon, "Date": later], true),
            (["ETag": "W/\"one\"", "Last-Modified": noon, "Date": later], false),
        ] as [(FerryHeaders, Bool)])
    func onlyAStrongValidatorIsResumedUnder(headers: FerryHeaders, resumes: Bool) async throws {
        let served = Served(headers: headers)
        #expect(try await (rig.breakOff(served) != nil) == resumes)
        #expect(try rig.folder.names().isEmpty != resumes)
        rig.serve(served)
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged == [false, resumes])
    }

    @Test(arguments: [false, true])
    mutating func aGivenDigestStandsInForAValidator(heldBytesAreWrong: Bool) async throws {
        rig.options.sha256 = try await hexDigest(served.bytes)
        var first = Served(headers: [:])
        if heldBytesAreWrong { first.bytes[0] ^= 1 }
        try await rig.breakOff(first)
        rig.serve(Served(headers: [:]))
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged == (heldBytesAreWrong ? [false, true, false] : [false, true]))
    }

    @Test mutating func bytesHeldUnderADigestAreNotUsedWithoutIt() async throws {
        rig.options.sha256 = try await hexDigest(served.bytes)
        try await rig.breakOff()
        rig.options.sha256 = nil
        rig.serve(served)
        try await rig.download()
        #expect(rig.ranged == [false, false])
    }

    @Test func anotherURLWithTheSameTagIsAnotherFile() async throws {
        try await rig.breakOff()
        var twin = served
        twin.bytes[0] ^= 1
        rig.serve(twin)
        try await rig.session.download(from: rig.server.url("/file?v=2"), to: rig.file, options: rig.options)
        try rig.expectOnlyFile(twin.bytes)
    }

    @Test func aRedirectThatNowLeadsElsewhereIsAnotherFile() async throws {
        var twin = served
        twin.bytes[0] ^= 1
        rig.server.on(
            "/file", .reply(status: 302, headers: ["Location": "/1"]), .reply(status: 302, headers: ["Location": "/2"]))
        rig.server.on("/2") { [twin] in twin.answer($0) }
        try await rig.breakOff()
        try await rig.download()
        try rig.expectOnlyFile(twin.bytes)
    }

    // MARK: Resume data

    @Test(arguments: [20_000, 21_000])
    func resumesAtANewURLIfTheLengthStillAgrees(length: Int) async throws {
        rig.server.on("/old", served.whole.cut(after: 8000))
        let url = try #require(URL(string: "http://me:hunter2@127.0.0.1:\(rig.server.port)/old?sig=hunter2"))
        let old = FerryRequest(url: url, headers: ["Authorization": "Bearer hunter2", "X-Key": "hunter2"])
        let error = try await failure(.truncatedBody) {
            try await rig.session.download(for: old, to: rig.file, options: rig.options)
        }
        let stored = try #require(error.resumeData).encoded()
        for data in [stored, try Data(contentsOf: rig.leftover(".journal"))] {
            #expect(data.range(of: Data("hunter2".utf8)) == nil)
        }

        let (resumeData, now) = (try FerryResumeData(encoded: stored), Served(bytes: noise(length)))
        try await failure(.invalidResumeData) { try await FerrySession().download(resuming: resumeData) }
        rig.serve(now)
        let new = FerryRequest(url: rig.server.url("/new?sig=2"), headers: ["X-Key": "2"])
        #expect(try await FerrySession().download(resuming: resumeData, with: new).body == rig.file)
        try rig.expectOnlyFile(now.bytes)
        #expect(rig.ranged == (length == 20_000 ? [false, true] : [false, true, false]))
        #expect(rig.server.requests.last?.headers["x-key"] == "2")
    }

    @Test func aCancelledTaskYieldsResumeDataAndProgressGoesOnFromIt() async throws {
        rig.server.on("*", served.whole.after(bytes: 8000, .stall))
        let task = rig.session.downloadTask(for: rig.request, to: rig.file)
        task.resume()
        try await eventually { task.progress.bytesReceived == 8000 }
        let resumeData = try #require(await task.cancelProducingResumeData())
        #expect(task.state == .cancelled && resumeData.url == rig.request.url)

        let gate = FerryFaultyServer.Gate()
        rig.server.on("*") { [served] in served.answer($0).after(bytes: 1024 + 2000, .wait(for: gate)) }
        let resumed = try rig.session.downloadTask(resuming: resumeData)
        resumed.resume()
        try await eventually { resumed.progress.bytesReceived == 10_000 }
        #expect(resumed.progress.fractionReceived == 0.5)
        gate.open()
        _ = try await resumed.value
        #expect(resumed.progress.bytesReceived == 20_000 && resumed.progress.bytesExpectedToReceive == 20_000)
        try rig.expectOnlyFile(served.bytes)
    }

    @Test func aCancelledCallIsFoundAndDiscarded() async throws {
        rig.server.on("*", served.whole.after(bytes: 8000, .stall))
        let call = Task { [rig] in try await rig.download() }
        try await eventually { try await FerryResumeData.find(at: rig.file)?.bytesReceived == 8000 }
        let found = try #require(try await FerryResumeData.find(at: rig.file))
        try await failure(.destinationBusy) { try await found.discard() }
        call.cancel()
        await #expect(throws: CancellationError.self) { try await call.value }
        #expect(try await FerryResumeData.find(at: rig.file) == found)
        try await found.discard()
        try await found.discard()
        #expect(try rig.folder.names().isEmpty)
    }

    @Test mutating func aPlainFailureLeavesNothing() async throws {
        rig.options.isResumable = false
        #expect(try await rig.breakOff() == nil)
        #expect(try rig.folder.names().isEmpty)
    }

    @Test func refusesDamagedOrNewerResumeData() async throws {
        let text = String(decoding: try #require(try await rig.breakOff()).encoded(), as: UTF8.self)
        let changes = [
            ("\"version\":1", "\"version\":2"), ("\"isFolder\"", "\"key\":\"../x\",\"isFolder\""), ("}", ""),
        ]
        for (old, new) in changes {
            try await failure(.invalidResumeData) {
                try FerryResumeData(encoded: Data(text.replacing(old, with: new).utf8))
            }
        }
    }

    // MARK: What is on the disk

    @Test func aJournalFromANewerVersionIsLeftAlone() async throws {
        try await rig.breakOff()
        let (journal, newer) = (try rig.leftover(".journal"), Data("ferry-download 3 whatever\n".utf8))
        try newer.write(to: journal)
        try await failure(.invalidResumeData) { try await rig.download() }
        #expect(try Data(contentsOf: journal) == newer)
        #expect(try Data(contentsOf: rig.leftover(".part")).count == 8000)
    }

    enum Damage: CaseIterable { case unsyncedBytesLost, partCutShort, partRemoved, journalTorn, journalRemoved }

    @Test(arguments: Damage.allCases)
    func trustsNothingThatAPowerCutMayHaveSpoiled(damage: Damage) async throws {
        try await rig.breakOff()
        let (part, journal) = (try rig.leftover(".part"), try rig.leftover(".journal"))
        switch damage {
        case .unsyncedBytesLost:
            // On tmpfs every byte counts as synced, and this is what only the comparison at the seam can catch.
            let isSynced = try Data(contentsOf: journal).range(of: Data("\"crc\"".utf8)) == nil
            try (Data(count: isSynced ? 8000 : 4096) + served.bytes[(isSynced ? 8000 : 4096)..<8000]).write(to: part)
        case .partCutShort: try served.bytes.prefix(100).write(to: part)
        case .partRemoved: try FileManager.default.removeItem(at: part)
        case .journalTorn:
            try Data(Data(contentsOf: journal).map { $0 == UInt8(ascii: "8") ? $0 + 1 : $0 }).write(to: journal)
        case .journalRemoved: try FileManager.default.removeItem(at: journal)
        }
        rig.serve(served)
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged.last == false)
    }

    @Test func aLinkInPlaceOfThePartialFileIsNotWrittenThrough() async throws {
        try await rig.breakOff()
        let (part, victim) = (try rig.leftover(".part"), try rig.folder.write("victim", "mine"))
        try FileManager.default.removeItem(at: part)
        try FileManager.default.createSymbolicLink(at: part, withDestinationURL: victim)
        try await failure(.cannotWriteFile) { try await rig.download() }
        #expect(try rig.folder.read("victim") == Data("mine".utf8))
    }

    // MARK: Compression

    @Test(arguments: ["short", String(repeating: "long ", count: 5000)])
    func aBodyCompressedUnaskedIsJudgedOnItsEncodedLength(text: String) async throws {
        rig.serve(Served(bytes: try await gzipped(Data(text.utf8)), headers: ["Content-Encoding": "gzip"]))
        try await rig.download()
        try rig.expectOnlyFile(Data(text.utf8))
        #expect(rig.server.requests.map { $0.headers["accept-encoding"] } == ["identity"])
    }

    @Test func aCompressedBodyIsNeverResumed() async throws {
        let encoded = Served(
            bytes: try await gzipped(served.bytes), headers: ["Content-Encoding": "gzip", "ETag": "\"z\""])
        #expect(try await rig.breakOff(encoded) == nil)
        rig.serve(encoded)
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged == [false, false])
    }

    #if FERRY_ENGINE
        @Test func aGzipStreamWithoutItsTrailerIsAnError() async throws {
            rig.serve(Served(bytes: try await gzipped(served.bytes).dropLast(8), headers: ["Content-Encoding": "gzip"]))
            try rig.folder.write("file", "old")
            try await failure(.decompressionFailed) { try await rig.download() }
            try rig.expectOnlyFile(Data("old".utf8))
        }
    #endif
}
