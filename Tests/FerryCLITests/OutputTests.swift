import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

struct OutputTests {
    let server: FerryFaultyServer
    let folder: TemporaryDirectory

    init() async throws {
        (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        server.on("*") { .reply($0.path) }
        server.on("/endless", .reply(body: .endless))
        server.on("/large", .reply(body: .generated(3 << 20)))
    }

    @Test func eachOutputFlagGoesWithOneURL() async throws {
        let urls = ["/1", "/x/b%20c.txt?q=1", "/3"].map { "\(server.url($0))" }
        let result = try await ferry(
            ["get", "-o", "a", "-O", "--output-dir", "d/e", "--create-dirs"] + urls, in: folder)
        #expect(result.status == 0 && result.output == "/3" && result.errors == "")
        #expect(try folder.read("d/e/a") == Data("/1".utf8))
        #expect(try folder.read("d/e/b%20c.txt") == Data("/x/b%20c.txt".utf8))
    }

    @Test func aLargeBodyArrivesIntact() async throws {
        try await shell(
            "ferry get -o a \(server.url("/large")) && ferry get \(server.url("/large")) | cmp - a", in: folder
        ).checked()
        #expect(try await folder.read("a") == FerryBody.generated(3 << 20).collect(upTo: .max))
    }

    @Test func aDestinationThatCannotBeWrittenCostsNoRequest() async throws {
        try await ferry(["get", "-o", "none/a", "\(server.url())"], in: folder).expectFailure(23, saying: "none/a")
        try await ferry(["get", "-o", ".", "\(server.url())"], in: folder).expectFailure(23, saying: "directory")
        try await ferry(["get", "-O", "\(server.url("/a/"))"], in: folder).expectFailure(23, saying: "-o")
        #expect(server.requests.isEmpty)
    }

    @Test func notModifiedKeepsTheFile() async throws {
        server.on("/same", .reply(status: 304))
        try folder.write("a", "good")
        try await ferry(["get", "-o", "a", "\(server.url("/same"))"], in: folder).checked()
        #expect(try folder.names() == ["a"] && folder.read("a") == Data("good".utf8))
    }

    @Test(arguments: [SIGINT, SIGTERM, SIGHUP])
    func aSignalLeavesTheOldFileAndNothingElse(signal: Int32) async throws {
        server.on("/stall", .reply(body: .generated(1000)).after(bytes: 10, .stall))
        try folder.write("a", "good")
        let process = try ChildProcess(
            ferryPath(), ["get", "-o", "a", "\(server.url("/stall"))"], directory: folder.url)
        try await server.request(1)
        let result = try await process.stop(with: signal)
        #expect(result.status == 128 + signal && result.errors == "")
        #expect(try folder.names() == ["a"] && folder.read("a") == Data("good".utf8))
    }

    @Test func aClosedPipeEndsItQuietly() async throws {
        let result = try await shell("ferry get \(server.url("/endless")) \(server.url("/next")) | head -c 10")
        #expect(result.status == 141 && result.errors == "" && result.outputData.count == 10)
        #expect(server.requests.count == 1)
    }

    @Test func aFailedWriteIsReported() async throws {
        try await shell("ferry get \(server.url()) > /dev/full").expectFailure(23, saying: "No space left")
        try await shell("ferry --help > /dev/full").expectFailure(23, saying: "No space left")
        try await shell("ferry get \(server.url()) >&-").expectFailure(23, saying: "standard output")
        try folder.write("a", "good")
        try await shell("ulimit -f 8; ferry get -o a \(server.url("/large"))", in: folder).expectFailure(
            23, saying: "too large")
        #expect(try folder.names() == ["a"] && folder.read("a") == Data("good".utf8))
    }

    @Test func standardOutputByNameIsAppendedToLikeAnyStream() async throws {
        try folder.write("log", "before")
        try await shell("ferry get -o /dev/stdout \(server.url("/x")) >> log", in: folder).checked()
        #expect(try folder.read("log") == Data("before/x".utf8))
    }

    @Test(arguments: ["/dev/fd/3", "/proc/self/fd/3"])
    func aFileThatTheShellHoldsOpenIsNotReplaced(path: String) async throws {
        try folder.write("log", "before")
        let line = "{ ferry get -o \(path) \(server.url("/x")); printf after >&3; } 3>> log"
        try await shell(line, in: folder).checked()
        #expect(try folder.read("log") == Data("before/xafter".utf8))
    }

    @Test func contentIsWrittenAsItComes() async throws {
        server.on("/events", .reply("first\nsecond\n").after(bytes: 6, .stall))
        #expect(try await ChildProcess(ferryPath(), ["get", "\(server.url("/events"))"]).firstLine() == "first")
    }
}
