// Lists an RSS feed's stories as they arrive, and falls back on the last copy when the network is down.
//
//     swift run FeedReader https://example.com/feed.xml

import Ferry
import FerryXML
import Foundation

struct Story: Decodable {
    let title: String?
    let link: String?
}

@main
enum Main {
    static func main() async {
        guard CommandLine.arguments.count == 2, let url = URL(string: CommandLine.arguments[1]) else {
            note("Usage: FeedReader URL")
            exit(2)
        }
        do {
            try await list(url)
        } catch {
            note("\(error)")
            exit(1)
        }
    }

    private static func list(_ url: URL) async throws {
        var configuration = FerrySession.Configuration()
        let caches: URL? = FileManager.default.urls(for: .cachesDirectory, in: .userDomainMask).first
        configuration.cache = caches.map { .disk(at: $0.appending(path: "ferry-feed-reader")) }
        configuration.cachePolicy = .returnStaleDataOnError
        // Many feeds say nothing of caching. This keeps each one that loads, and asks the server again every time.
        configuration.cacheHook = { response in
            var headers: FerryHeaders = response.headers
            headers["cache-control"] = "max-age=0"
            return response.status.code == 200 ? headers : nil
        }

        let session = FerrySession(configuration: configuration)
        let response: FerryResponse<FerryBody> = try await session.open(FerryRequest(url: url)).validated()
        if response.cacheVerdict.isStale { note("The feed cannot be reached. This is the last copy.") }
        // Many feeds are not well-formed, or cut a summary in the middle of a character.
        var options = FerryXMLReadingOptions(charset: response.textEncodingName, isLenient: true)
        options.replacesInvalidBytes = true
        for try await item in FerryXMLElements(named: "item", in: response.body, options: options) {
            let story: Story = try item.decode()
            // Text from the network must not steer the terminal.
            let line: String = [story.title, story.link].compactMap(\.self).joined(separator: "  ")
            print(line.components(separatedBy: .controlCharacters).joined())
        }
    }

    private static func note(_ message: String) { FileHandle.standardError.write(Data("\(message)\n".utf8)) }
}
