import Ferry
import FerryImages
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct PodcastFetcherTests {
    @Test func anEpisodeArrivesAfterTheProgramHasEndedAndIsListedOffline() async throws {
        let (server, home, gate) = (try await FerryFaultyServer(), try TemporaryDirectory(), FerryFaultyServer.Gate())
        let feed = """
            <rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel>
              <itunes:title>Tides</itunes:title>
              <title>Tides &amp; Tales</title>
              <itunes:image href="\(server.url("/cover.png"))"/>
              <item><title>No audio</title></item>
              <item>
                <title><![CDATA[Neap <tides>]]></title>
                <guid isPermaLink="false">../2</guid>
                <itunes:duration>1:02:03</itunes:duration>
                <itunes:image href=""/>
                <enclosure url="\(server.url("/2.mp3"))?from=rss&amp;v=1" length="" type="audio/mpeg"/>
              </item>
            </channel></rss>
            """
        let cover = try FerryImage(size: .init(width: 352, height: 176), pixels: Data(count: 352 * 176 * 4))
        server.on("/feed", .reply(feed))
        server.on("/cover.png", .reply(body: .data(try await cover.pngData())))
        server.on("/2.mp3", .wait(for: gate) + .reply("audio"))

        let environment = ["XDG_STATE_HOME": home.path, "HOME": home.path]
        let arguments = [server.url("/feed").absoluteString, home.file("show").path]
        func fetch() async throws -> ProcessResult {
            try await ChildProcess.run(
                TestProcess.builtProduct("PodcastFetcher").path, arguments, environment: environment
            ).checked()
        }
        // Started here, the daemon ends with the test however that ends.
        let daemon = try ChildProcess(TestProcess.builtProduct("ferry").path, ["daemon"], environment: environment)
        try await daemon.waitUntil("listen") {
            FileManager.default.fileExists(atPath: home.file("ferry/transfers/daemon.socket").path)
        }

        #expect(try await fetch().output == "Tides & Tales\nNeap <tides>  1:02:03  added\n")
        try await server.wait { $0.requests.contains { $0.target == "/2.mp3?from=rss&v=1" } }
        #expect(try await fetch().output.hasSuffix("  running\n"))
        gate.open()
        try await eventually("the episode") { (try? home.read("show/episode-..%2F2.mp3")) == Data("audio".utf8) }
        try await eventually("the transfer's end") { try await fetch().output.hasSuffix("  saved\n") }

        await server.stop()
        try FileManager.default.removeItem(at: home.file("show/episode-..%2F2.mp3.png"))
        let offline = try await fetch()
        #expect(offline.output == "Tides & Tales\nNeap <tides>  1:02:03  saved\n")
        #expect(offline.errors.contains("last copy"))
        #expect(
            try await FerryImage(decoding: home.read("show/episode-..%2F2.mp3.png")).size
                == .init(width: 88, height: 44))
        try await daemon.stop()
    }
}
