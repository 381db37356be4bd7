import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct XMLExampleTests {
    @Test(arguments: ["json", "xml"]) func theForecastIsTheSameFromEitherFormat(format: String) async throws {
        let file = URL(filePath: #filePath).appending(path: "../../../Examples/forecasts/forecast.\(format)")
            .standardized
        let server = try await FerryFaultyServer()
        server.on("/", .reply(body: .file(file, mediaType: "application/\(format)")))
        for location in [file.path, server.url("/").absoluteString] {
            let result = try await ChildProcess.run(TestProcess.builtProduct("Forecast").path, [location])
            #expect(
                try result.checked().output
                    == "Tromsø\n2026-03-01  -7.5 to -2.0 °C  Snow showers\n2026-03-02  -11.0 to -4.5 °C  Clear & cold\n"
            )
        }
    }

    @Test func theFeedReaderKeepsTheLastWholeCopy() async throws {
        func feed(_ title: String) -> String { "<rss><channel><item><title>\(title)</title></item></channel></rss>" }
        let (server, cache) = (try await FerryFaultyServer(), try TemporaryDirectory())
        server.on("/", .reply(feed("Old")), .reply(feed("New")), .reply(feed("Cut")).cut(after: 20))
        func read() async throws -> ProcessResult {
            try await ChildProcess.run(
                TestProcess.builtProduct("FeedReader").path, [server.url("/").absoluteString],
                environment: ["XDG_CACHE_HOME": cache.path, "HOME": cache.path])
        }
        #expect(try await read().output == "Old\n")
        #expect(try await read().output == "New\n")
        #expect(try await read().status == 1)
        await server.stop()
        let offline = try await read().checked()
        #expect(offline.output == "New\n" && offline.errors.contains("last copy"))
        #expect(try cache.names() == ["ferry-feed-reader"])
    }
}
