import FerryTestSupport
import Foundation
import Testing

/// Something that Ferry stores. Its writer and checks may grow, but every sample that was released must still pass.
protocol StoredFormat: Sendable {
    var name: String { get }

    /// Fills an empty folder by the real code, with no path of this machine, and returns the version in what it wrote.
    func write(in folder: TemporaryDirectory) async throws -> Int

    /// Opens a copy of a sample, and checks its values.
    func check(_ folder: TemporaryDirectory) async throws

    /// Makes a copy look as if a later release had written it, and checks that it is turned down and not harmed.
    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws
}

private let formats: [any StoredFormat] = [
    CacheFormat(), CookieFormat(), CredentialFormat(), DownloadJournalFormat(), ResumeDataFormat(),
    VersionStampFormat(), TransferFormat(), PushRegistryFormat(), ChatDatabaseFormat(isPostgres: false),
    ChatDatabaseFormat(isPostgres: true), ChatClientFormat(), CodableFormat(), UploadResumeDataFormat(),
]

private let shelf = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "Samples")
private let samples = ((try? FileManager.default.contentsOfDirectory(atPath: shelf.path)) ?? []).sorted()

private func format(named name: some StringProtocol) throws -> any StoredFormat {
    try #require(formats.first { $0.name == name }, "No format is called \(name)")
}

@Suite struct StoredFormatTests {
    @Test(arguments: samples) func aSampleOpensWhole(sample: String) async throws {
        let copy = try TemporaryDirectory(copying: shelf.appending(path: sample))
        try await format(named: sample.prefix(upTo: #require(sample.lastIndex(of: "-")))).check(copy)
    }

    @Test(arguments: formats.map(\.name)) func theCurrentVersionHasASample(name: String) async throws {
        let (format, fresh) = (try format(named: name), try TemporaryDirectory())
        let version = try await format.write(in: fresh)
        let temporaryRoot = Data(fresh.url.deletingLastPathComponent().lastPathComponent.utf8)
        #expect(try fresh.files().filter { $0.value.range(of: temporaryRoot) != nil }.map(\.key) == [])
        try await format.check(TemporaryDirectory(copying: fresh.url))
        try await format.checkNewer(TemporaryDirectory(copying: fresh.url), than: version)

        let sample = "\(name)-\(version)"
        if !samples.contains(sample), ProcessInfo.processInfo.environment["FERRY_ADD_SAMPLES"] != nil {
            try FileManager.default.copyItem(at: fresh.url, to: shelf.appending(path: sample))
        }
        for needed in (1...max(1, version)).map({ "\(name)-\($0)" }) {
            #expect(
                FileManager.default.fileExists(atPath: shelf.appending(path: needed).path),
                "There is no sample \(needed): see CONTRIBUTING.md")
        }
        withExtendedLifetime(fresh) {}
    }
}
