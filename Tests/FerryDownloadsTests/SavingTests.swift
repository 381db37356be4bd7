import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct SavingTests {
    let served = Served()
    var rig: Rig

    init() async throws { rig = try await Rig() }

    // MARK: Checks

    @Test func anUnsolicited206IsSavedOnlyIfItIsTheWholeFile() async throws {
        rig.server.on("*", served.part(0..<100), served.part(0..<20_000))
        try await failure(.malformedMessage) { try await rig.download() }
        #expect(try rig.folder.names().isEmpty)
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
    }

    @Test(arguments: [202, 204, 205]) func aSuccessWithoutTheFileLeavesTheOldOne(status: Int) async throws {
        try rig.folder.write("file", "old")
        rig.server.on("*", .reply(status: FerryStatus(code: status)))
        try await failure(.unacceptableStatus) { try await rig.download() }
        try rig.expectOnlyFile(Data("old".utf8))
    }

    @Test func aHeadRequestLeavesTheOldFile() async throws {
        try rig.folder.write("file", "old")
        rig.serve(served)
        let request = FerryRequest(url: rig.server.url(), method: .head)
        try await failure(.invalidRequest) { try await rig.session.download(for: request, to: rig.file) }
        try rig.expectOnlyFile(Data("old".utf8))
    }

    @Test func aCallersOwnRangeIsSavedAsItComes() async throws {
        rig.serve(served)
        let request = FerryRequest(url: rig.server.url(), headers: ["Range": "bytes=10-19"])
        try await rig.session.download(for: request, to: rig.file, options: rig.options)
        try rig.expectOnlyFile(served.bytes[10..<20])
    }

    @Test func aLinkToAFileThatIsNotThereYetIsWrittenThrough() async throws {
        rig.serve(served)
        try FileManager.default.createSymbolicLink(atPath: rig.file.path, withDestinationPath: "real")
        try await rig.download()
        #expect(try rig.folder.read("real") == served.bytes && rig.folder.names() == ["file", "real"])
    }

    @Test mutating func aWrongSHA256LeavesTheOldFileAndNothingElse() async throws {
        rig.serve(served)
        try rig.folder.write("file", "old")
        rig.options.sha256 = try await hexDigest(Served.other.bytes)
        let error = try await failure(.digestMismatch) { try await rig.download() }
        #expect(error.message.contains(try await hexDigest(served.bytes)) && error.resumeData == nil)
        try rig.expectOnlyFile(Data("old".utf8))
        rig.options.sha256 = try await hexDigest(served.bytes).uppercased()
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
    }

    #if FERRY_ENGINE
        @Test(arguments: [256, 512], [false, true])
        func checksReprDigest(bits: Int, isTrailer: Bool) async throws {
            let fields: FerryHeaders = [
                "Repr-Digest": "md5=:AAAA:, " + (try await reprDigest(served.bytes, bits: bits))
            ]
            let reply = { (bytes: Data) in
                Script.reply(
                    headers: isTrailer ? [:] : fields, body: .data(bytes), framing: .chunked,
                    trailers: isTrailer ? fields : [:])
            }
            rig.server.on("*", reply(Served.other.bytes), reply(served.bytes))
            try await failure(.digestMismatch) { try await rig.download() }
            try await rig.download()
            try rig.expectOnlyFile(served.bytes)
        }
    #endif

    @Test(arguments: ["application/zip", "Application/*"])
    mutating func aSignInPageIsCaughtAndCostsNoBytes(type: String) async throws {
        let archive = Served(headers: ["ETag": "\"one\"", "Content-Type": "application/zip; x=1"])
        rig.options.expectedMediaType = type
        try await rig.breakOff(archive)
        rig.server.on("*", .reply("<form>", headers: ["Content-Type": "text/html"]))
        let error = try await failure(.unexpectedMediaType) { try await rig.download() }
        #expect(error.message.contains("text/html") && error.resumeData?.bytesReceived == 8000)
    }

    @Test func refusesOptionsOutOfRangeBeforeAnyRequest() async throws {
        let changes: [(inout FerryDownloadOptions) -> Void] = [
            { $0.sha256 = "abc" }, { $0.connections = 0 }, { $0.connections = 17 }, { $0.expectedMediaType = "zip" },
            { $0.rateLimit = FerryRateLimit(bytesPerSecond: 0) },
        ]
        for change in changes {
            var rig = rig
            change(&rig.options)
            try await failure(.invalidConfiguration) { try await rig.download() }
        }
        #expect(rig.server.connectionCount == 0)
    }

    @Test func savesAnEmptyFileThroughALinkAndKeepsPermissions() async throws {
        rig.serve(Served(bytes: Data()))
        let target = try rig.folder.write("target", "old")
        chmod(target.path, 0o440)
        try FileManager.default.createSymbolicLink(at: rig.file, withDestinationURL: target)
        try await rig.download()
        #expect(try rig.folder.read("target").isEmpty && rig.folder.names() == ["file", "target"])
        #expect(try FileManager.default.attributesOfItem(atPath: target.path)[.posixPermissions] as? Int == 0o440)
    }

    // MARK: Folders

    func save(_ bytes: Data, named name: String) async throws -> FerryResponse<URL> {
        rig.serve(Served(bytes: bytes, headers: ["Content-Disposition": "attachment; filename=\"\(name)\""]))
        return try await rig.session.download(from: rig.request.url, into: rig.folder.url, options: rig.options)
    }

    @Test(arguments: [("../../up.txt", "up.txt"), ("/a/b", "b"), (".profile", "profile"), ("..", "file"), ("报告", "报告")])
    func aSuggestedNameStaysInTheFolder(suggestion: String, name: String) async throws {
        #expect(try await save(served.bytes, named: suggestion).body == rig.folder.file(name))
        #expect(try rig.folder.names() == [name])
    }

    @Test func aTakenNameIsNumberedUnlessTheBytesAreTheSame() async throws {
        try rig.folder.write("a.tar.gz", "mine")
        try FileManager.default.createSymbolicLink(
            atPath: rig.folder.file("a (1).tar.gz").path, withDestinationPath: "b")
        #expect(try await !save(served.bytes, named: "a.tar.gz").isFileUnchanged)
        let again = try await save(served.bytes, named: "a.tar.gz")
        #expect(again.isFileUnchanged && again.body.lastPathComponent == "a (2).tar.gz")
        #expect(try rig.folder.names() == ["a (1).tar.gz", "a (2).tar.gz", "a.tar.gz"])
        #expect(try rig.folder.read("a.tar.gz") == Data("mine".utf8))

        let long = String(repeating: "x", count: 255)
        try rig.folder.write(long, "mine")
        #expect(try await save(served.bytes, named: long).body.lastPathComponent == long.dropLast(4) + " (1)")
    }

    @Test func manyCopiesOfOneNameAreNumberedInOrderAndFoundAgain() async throws {
        let saveCopy = { (copy: Int) in try await save(Data("\(100 + copy)".utf8), named: "a").body.lastPathComponent }
        try rig.folder.write("a", "mine")
        for copy in Array(1...24) + [3, 20, 24] { #expect(try await saveCopy(copy) == "a (\(copy))") }
        try rig.folder.write("a (20)", "999")
        #expect(try await saveCopy(20) == "a (25)")
        for copy in 18...25 { try FileManager.default.removeItem(at: rig.folder.file("a (\(copy))")) }
        #expect(try await saveCopy(30) == "a (18)")
    }

    @Test mutating func aTakenNameFailsOrIsReplacedAsAsked() async throws {
        let outside = try TemporaryDirectory()
        try FileManager.default.createSymbolicLink(at: rig.file, withDestinationURL: outside.write("secret", "mine"))
        rig.options.existingFile = .fail
        try await failure(.fileExists) { try await save(served.bytes, named: "file") }
        rig.options.existingFile = .replace
        _ = try await save(served.bytes, named: "file")
        try rig.expectOnlyFile(served.bytes)
        #expect(try outside.read("secret") == Data("mine".utf8))
    }

    @Test func aResumedDownloadKeepsTheNameOfItsFirstResponse() async throws {
        let named = Served(headers: ["ETag": "\"one\"", "Content-Disposition": "attachment; filename=report.pdf"])
        rig.server.on("*", named.whole.cut(after: 8000))
        try await failure(.truncatedBody) {
            try await rig.session.download(for: rig.request, into: rig.folder.url, options: rig.options)
        }
        rig.serve(served)
        let found = try #require(try await FerryResumeData.find(for: rig.request.url, in: rig.folder.url))
        try await rig.session.download(resuming: found)
        #expect(try rig.folder.names() == ["report.pdf"] && rig.folder.read("report.pdf") == served.bytes)
    }

    // MARK: Conditions and rivals

    @Test mutating func withoutValidatorsTheBytesDecideWhetherItChanged() async throws {
        rig.options.replacesOnlyIfChanged = true
        let inode = { [rig] in
            try FileManager.default.attributesOfItem(atPath: rig.file.path)[.systemFileNumber] as? Int
        }
        rig.serve(Served(headers: [:]))
        #expect(try await !rig.download().isFileUnchanged)
        let first = try #require(try inode())
        #expect(try await rig.download().isFileUnchanged && inode() == first)
        rig.serve(.other)
        #expect(try await !rig.download().isFileUnchanged)
        try rig.expectOnlyFile(Served.other.bytes)
    }

    @Test func aSecondResumableDownloadIsTurnedAwayAndAPlainOneIsNot() async throws {
        let gate = FerryFaultyServer.Gate()
        rig.server.on("*", served.whole.after(bytes: 8000, .wait(for: gate)), Served.other.whole)
        let first = Task { [rig] in try await rig.download() }
        _ = try await rig.server.request(1)
        try await failure(.destinationBusy) { try await rig.download() }
        try await rig.session.download(for: rig.request, to: rig.file)
        #expect(try rig.folder.read("file") == Served.other.bytes)
        gate.open()
        _ = try await first.value
        try rig.expectOnlyFile(served.bytes)
    }
}
