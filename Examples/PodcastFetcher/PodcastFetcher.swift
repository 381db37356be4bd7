// Lists a podcast's first three episodes, makes thumbnails of their artwork, and leaves the audio to Ferry's daemon,
// which goes on after this program has ended. Run it again to see how far that has come, with or without a network.
//
//     swift build --product ferry
//     swift run PodcastFetcher https://example.com/podcast.xml FOLDER

import Ferry
import FerryImages
import FerryTransfers
import FerryXML
import Foundation

@main
enum Main {
    static func main() async {
        guard CommandLine.arguments.count == 3, let feed = URL(string: CommandLine.arguments[1]) else {
            note("Usage: PodcastFetcher URL FOLDER")
            exit(2)
        }
        do {
            try await fetch(feed, into: URL(filePath: CommandLine.arguments[2], directoryHint: .isDirectory))
        } catch {
            note("\(error)")
            exit(1)
        }
    }

    private static func fetch(_ feed: URL, into folder: URL) async throws {
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        var configuration = FerrySession.Configuration()

        configuration.cache = .disk(at: folder)
        configuration.cachePolicy = .returnStaleDataOnError
        let session = FerrySession(configuration: configuration)

        var loading = FerryImageLoader.Configuration()
        loading.retryPolicy = .never  // By default a load waits for the network to come back.
        let images = FerryImageLoader(session: session, configuration: loading)

        let queue: FerryTransferQueue = try await .background(identifier: "com.example.podcasts")
        if queue.isInProcess { note("No `ferry` program was found, so downloads stop when this one ends.") }
        // The queue remembers each transfer until its end has been acknowledged.
        for completion in try await queue.pendingCompletions() { try await queue.acknowledge(completion) }

        let podcast: Podcast = try await load(feed, on: session)
        show(podcast.title)
        for episode in podcast.episodes.prefix(3) {
            guard let audio = episode.audio, let name = episode.filename else { continue }
            let file: URL = folder.appending(path: name)
            let state: String = try await download(audio, to: file, on: queue)
            show([episode.title, episode.duration, state].compactMap(\.self).joined(separator: "  "))

            guard let artwork = episode.artwork ?? podcast.artwork else { continue }
            do {
                let thumbnail: FerryImage = try await images.value(
                    for: FerryImageResource(url: artwork, fitting: .init(width: 88, height: 88)))
                try await thumbnail.pngData().write(to: file.appendingPathExtension("png"))
            } catch {
                note("No artwork: \(error)")
            }
        }
    }

    private static func load(_ feed: URL, on session: FerrySession) async throws -> Podcast {
        let response: FerryResponse<FerryBody> = try await session.open(FerryRequest(url: feed)).validated()
        if response.cacheVerdict.isStale { note("The feed cannot be reached. This is the last copy.") }
        // Many feeds are not well-formed, or cut a summary in the middle of a character.
        var options = FerryXMLReadingOptions(charset: response.textEncodingName, isLenient: true)
        options.replacesInvalidBytes = true
        return try await FerryXMLTree(reading: response.body, options: options).root.decode(Feed.self).channel
    }

    /// Queues a download unless it is done or under way, and says how it stands.
    private static func download(_ audio: URL, to file: URL, on queue: FerryTransferQueue) async throws -> String {
        let earlier: FerryTransfer? = try await queue.transfers().last { $0.label == file.path }
        if let earlier, !earlier.state.isFinished { return earlier.state.description }
        if FileManager.default.fileExists(atPath: file.path) { return "saved" }

        var download: FerryTransferRequest = .download(from: audio, to: file)
        download.label = file.path
        try await queue.add(download)
        return earlier?.error.map { "added again, after: \($0.message)" } ?? "added"
    }

    /// Text from the network must not steer the terminal.
    private static func show(_ line: String) { print(line.components(separatedBy: .controlCharacters).joined()) }

    private static func note(_ message: String) { FileHandle.standardError.write(Data("\(message)\n".utf8)) }
}
