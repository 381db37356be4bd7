import Ferry
import FerryTestSupport
import Foundation
import Testing

/// Git keeps neither extended attributes nor times, so the sample has the attribute as a file.
struct VersionStampFormat: StoredFormat {
    let name = "version-stamp"

    private let date = "Sun, 13 Sep 2020 12:26:40 GMT"

    func write(in folder: TemporaryDirectory) async throws -> Int {
        for file in ["tagged", "dated"] {
            var headers: FerryHeaders = ["Last-Modified": date, "Date": "Mon, 14 Sep 2020 00:00:00 GMT"]
            if file == "tagged" { headers["ETag"] = "\"one\"" }
            _ = try await download(
                file, in: folder, by: CannedTransport { [headers] _ in (200, headers, .text("chart")) })
            let script = "import os, sys; print(os.getxattr(sys.argv[1], 'user.ferry.version').decode())"
            try folder.write(file + ".json", await folder.python(script, file))
        }
        return try folder.jsonVersion("tagged.json")
    }

    func check(_ folder: TemporaryDirectory) async throws {
        try await restore(in: folder)
        for (file, field, value) in [("tagged", "If-None-Match", "\"one\""), ("dated", "If-Modified-Since", date)] {
            let transport = CannedTransport { request in
                #expect(request.headers[field] == value)
                return (304, [:], .empty)
            }
            #expect(try await download(file, in: folder, by: transport).isFileUnchanged)
        }
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.setJSON("version", to: version + 1, in: "tagged.json")
        try await restore(in: folder)
        let transport = CannedTransport { request in
            #expect(!request.headers.contains("If-None-Match") && !request.headers.contains("If-Modified-Since"))
            return (200, [:], .text("chart"))
        }
        #expect(try await download("tagged", in: folder, by: transport).isFileUnchanged)
    }

    private func restore(in folder: TemporaryDirectory) async throws {
        try await folder.python(
            """
            import json, os
            for name in "tagged", "dated":
                stamp = open(name + ".json", "rb").read()
                _, seconds, nanoseconds = json.loads(stamp)["state"]
                os.setxattr(name, "user.ferry.version", stamp)
                os.utime(name, ns=(0, seconds * 10**9 + nanoseconds))
            """)
    }

    private func download(_ file: String, in folder: TemporaryDirectory, by transport: CannedTransport) async throws
        -> FerryResponse<URL>
    {
        var options = FerryDownloadOptions()
        options.replacesOnlyIfChanged = true
        return try await transport.session().download(
            for: SampleDownload.request, to: folder.file(file), options: options)
    }
}
