import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryDownloads

struct DownloadJournalFormat: StoredFormat {
    let name = "download-journal"

    func write(in folder: TemporaryDirectory) async throws -> Int {
        _ = try await SampleDownload.breakOff(coding: "gzip") { try await download(by: $0, in: folder) }
        // As after a sync, for which a download would have to run for seconds.
        var journal = try open(in: folder)
        var record = try #require(try journal.read())
        let crc = SampleDownload.bytes[1000..<2500].withUnsafeBytes { checksum(of: $0) }
        (record.synced, record.unsynced) = ([0..<1000], [.init(bytes: 1000..<2500, crc: crc)])
        try journal.write(record)
        return try version(in: folder)
    }

    func check(_ folder: TemporaryDirectory) async throws {
        let record = try #require(try open(in: folder).read())
        #expect(record.ticket.id.count == 32 && record.ticket.url == SampleDownload.address)
        #expect(record.ticket.sha256 == SampleDownload.sha256 && record.ticket.mediaType == "image/*")
        #expect(try record.source == SampleDownload.request.url.sourceFingerprint)
        #expect(record.file.validator == "\"one\"" && record.file.length == 3000)
        #expect(record.file.digest == FileDigest(sha256: SampleDownload.sha256))
        #expect(record.file.resource == fingerprint(of: "/files/chart"))
        #expect(record.file.name == "chart.png" && record.file.mediaType == "image/png")
        #expect(try record.file.coding == (version(in: folder) < 2 ? nil : "gzip"))
        #expect(record.synced == [0..<1000] && record.unsynced.map(\.bytes) == [1000..<2500])

        _ = try await download(by: SampleDownload.sessionForTheRest, in: folder)
        #expect(try folder.files() == ["chart": SampleDownload.bytes])
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.replace(
            "ferry-download \(version)", with: "ferry-download \(version + 1)", in: journalName(in: folder))
        try await folder.expectRefusal(.invalidResumeData, saying: "newer version") {
            _ = try await download(by: CannedTransport.unused.session(), in: folder)
        }
    }

    private func download(by session: FerrySession, in folder: TemporaryDirectory) async throws -> FerryResponse<URL> {
        try await session.download(
            for: SampleDownload.request, to: folder.file("chart"), options: SampleDownload.options)
    }

    private func version(in folder: TemporaryDirectory) throws -> Int {
        try #require(Int(folder.text(journalName(in: folder)).split(separator: " ")[1]))
    }

    private func journalName(in folder: TemporaryDirectory) throws -> String {
        try #require(try folder.names().first { $0.hasSuffix(".journal") })
    }

    private func open(in folder: TemporaryDirectory) throws -> Journal {
        try #require(try Journal(existingAt: folder.file(journalName(in: folder)).path))
    }
}
