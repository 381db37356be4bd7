import Ferry
import FerryTestSupport
import Foundation
import Testing

/// Resume data for a download into a folder, with the files that it claims.
struct ResumeDataFormat: StoredFormat {
    let name = "resume-data"

    private let file = "resume.json"
    /// Stands in the sample for the folder that it is in.
    private let home = "/srv/downloads"

    func write(in folder: TemporaryDirectory) async throws -> Int {
        let data = try await SampleDownload.breakOff {
            try await $0.download(for: SampleDownload.request, into: folder.url, options: SampleDownload.options)
        }
        try folder.write(file, data.encoded())
        try folder.replace(escaped(folder.path), with: escaped(home), in: file)
        return try folder.jsonVersion(file)
    }

    func check(_ folder: TemporaryDirectory) async throws {
        #expect(try FerryResumeData(encoded: folder.read(file)).destination.path == home)
        try folder.replace(escaped(home), with: escaped(folder.path), in: file)
        let data = try FerryResumeData(encoded: folder.read(file))
        #expect(data.url?.absoluteString == SampleDownload.address)
        #expect(data.bytesReceived == 2500 && data.bytesExpected == 3000)
        // This compares the ticket too, which has no public face.
        #expect(try await FerryResumeData.find(for: SampleDownload.request.url, in: folder.url) == data)

        try folder.remove(file)
        _ = try await SampleDownload.sessionForTheRest.download(resuming: data)
        #expect(try folder.files() == ["chart.png": SampleDownload.bytes])
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.setJSON("version", to: version + 1, in: file)
        try await folder.expectRefusal(.invalidResumeData, saying: "newer version") {
            _ = try FerryResumeData(encoded: folder.read(file))
        }
    }

    private func escaped(_ path: String) -> String { path.replacing("/", with: "\\/") }
}
