import Ferry
import FerryTestSupport
import Foundation
import Testing

/// An upload's resume data, as the last line of its journal.
struct UploadResumeDataFormat: StoredFormat {
    let name = "upload-resume-data"
    private let journal = "upload.journal"
    /// Stands in the sample for the folder that its file was in.
    private let home = "/srv/uploads"

    func write(in folder: TemporaryDirectory) async throws -> Int {
        let source = try TemporaryDirectory()
        let session = CannedTransport { request in
            if request.method == .post { return (201, ["Location": "/files/1?part=2&key=old"], .empty) }
            guard request.headers["Upload-Offset"] == "0" else { throw FerryError(.tlsFailed, "It broke off") }
            return (204, ["Upload-Offset": "2500"], .empty)
        }.session()
        var options = FerryUploadOptions()
        options.resumption = .tus
        options.resumeFolder = source.file("state")
        await #expect(throws: FerryError.self) {
            try await session.upload(
                for: request(key: "old"), fromFile: source.write("chart.png", pattern(3000)), options: options)
        }
        let written = try #require(source.files().first { $0.key.hasSuffix(".upload") })
        try folder.write(journal, written.value)
        try folder.replace(source.path.replacing("/", with: "\\/"), with: home, in: journal)
        return try folder.jsonVersion(journal)
    }

    func check(_ folder: TemporaryDirectory) async throws {
        let data = try FerryUploadResumeData(encoded: folder.read(journal))
        #expect(data.file.path == home + "/chart.png" && data.url == nil && data.bytesExpected == 3000)
        let session = CannedTransport { request in
            #expect(request.url.absoluteString == "https://example.test/files/1?part=2&key=new")
            #expect(request.headers["Tus-Resumable"] == "1.0.0")
            return (405, [:], .empty)
        }.session()
        await #expect(throws: FerryError.self) { try await session.discardUpload(data, with: request(key: "new")) }
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.setJSON("version", to: version + 1, in: journal)
        try await folder.expectRefusal(.invalidResumeData, saying: "newer version") {
            _ = try FerryUploadResumeData(encoded: folder.read(journal))
        }
    }

    private func request(key: String) throws -> FerryRequest {
        FerryRequest(url: try url("https://example.test/files?key=" + key))
    }
}
