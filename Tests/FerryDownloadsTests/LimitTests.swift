import Ferry
import FerryTestSupport
import Foundation
import Testing

@Suite struct DownloadLimitTests {
    @Test func keepingBothEndsAtAHundredThousandCopies() async throws {
        let rig = try await Rig()
        // Hard links are the cheapest names, and a file can have only so many.
        var original = ""
        for copy in 0..<100_000 {
            let path = rig.folder.path + (copy == 0 ? "/file" : "/file (\(copy))")
            if copy % 25_000 == 0 { original = path }
            guard (path == original ? symlink("nowhere", path) : link(original, path)) == 0 else {
                throw FixtureError("cannot make \(path): errno \(errno)")
            }
        }
        rig.serve(Served())
        let last = try await rig.session.download(for: rig.request, into: rig.folder.url)
        #expect(last.body.lastPathComponent == "file (100000)")
        rig.serve(.other)
        try await failure(.fileExists) { try await rig.session.download(for: rig.request, into: rig.folder.url) }
        try await ChildProcess.run("find", [rig.folder.path, "-type", "l", "-delete"]).checked()
        #expect(try rig.folder.names() == ["file (100000)"] && rig.folder.read("file (100000)") == Served().bytes)
    }
}
