import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct CommandTests {
    private func get(_ arguments: String...) async throws -> ProcessResult {
        try await ChildProcess.run(try TestProcess.builtProduct("ferry").path, ["get"] + arguments)
    }

    @Test func cachesBetweenRunsAndTellsTheVerdict() async throws {
        let (server, directory) = (try await FerryFaultyServer(), try TemporaryDirectory())
        let (url, cache) = (server.url().absoluteString, directory.file("new/cache").path)
        server.on(
            "/", .reply("one", headers: ["Cache-Control": "max-age=0, stale-while-revalidate=600"]),
            .delay(.milliseconds(100)) + .reply("two", headers: anHour))
        for (verdict, text) in [("miss", "one"), ("stale-while-revalidate", "one"), ("hit", "two")] {
            let result = try await get("-v", "--cache", cache, url).checked()
            #expect(result.output == text && result.errors.contains("* Cache: \(verdict)"))
        }
        await server.stop()
        #expect(try await get("--cache", cache, "--cache-policy", "only-if-cached", url).output == "two")
        #expect(try await get("--cache", cache, "--cache-policy", "reload", url).status == 7)
        #expect(try await get(url).status == 7)
    }

    @Test func refusesAPolicyThatIsUnknownOrHasNoCache() async throws {
        let (server, directory) = (try await FerryFaultyServer(), try TemporaryDirectory())
        let url = server.url().absoluteString
        #expect(try await get("--cache", directory.path, "--cache-policy", "often", url).status == 2)
        #expect(try await get("--cache-policy", "reload", url).errors.contains("--cache DIR"))
    }
}
