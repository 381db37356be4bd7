import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

struct CompressedFileTests {
    @Test func aCompressedFileKeepsItsBytesUnlessDecodingIsAskedFor() async throws {
        let folder = try TemporaryDirectory()
        let nginx = try await Nginx(
            server: """
                location /labelled/ { add_header Content-Encoding gzip; }
                location /twice/ { gzip on; gzip_types *; gzip_min_length 1; add_header Content-Disposition "attachment; filename=a.gz"; }
                """)
        let packed = try await ChildProcess.run("gzip", input: Data("cargo".utf8)).checked().outputData
        for name in ["labelled/a.tar.gz", "labelled/a", "twice/a"] { try nginx.root.write(name, packed) }
        let digest = try await ChildProcess.run("sha256sum", input: packed).output.prefix(64)
        let url = nginx.url("/labelled/a.tar.gz")
        let unnamed = nginx.url("/labelled/a")
        try await shell(
            """
            ferry get -O \(url) && ferry get -o b.tgz \(unnamed) && ferry get \(url) > c &&
            ferry get --pipeline -o d -o e.gz \(url) \(unnamed) && ferry get -o f \(nginx.url("/twice/a")) &&
            ferry download -o g \(url) && ferry download -o h --sha256 \(digest) \(unnamed)
            """, in: folder
        ).checked()
        #expect(try folder.names().filter { try folder.read($0) == packed }.count == 8)
        #expect(try await ferry(["get", "--compressed", "\(url)"]).output == "cargo")
        #expect(try await ferry(["get", "\(unnamed)"]).output == "cargo")
    }
}
