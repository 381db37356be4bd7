import FerryPush
import FerryPushSQLite
import FerryTesting
import FerryTransfers
import FoundationEssentials

/// What the server tells the app. Both halves use this one type.
struct NewEpisode: Codable {
    let title: String
    let audio: URL
}

/// A silent push makes a podcast app queue a background download. The app, its server and APNs all run here.
@main
enum SilentPush {
    static func main() async throws {
        let folder: URL = URL.temporaryDirectory.appending(component: "silent-push-\(UUID())")
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        defer { try? FileManager.default.removeItem(at: folder) }

        let apns = try await FerryStandInAPNs(bundleID: "com.example.podcasts")
        let phone: FerryStandInAPNs.Device = apns.makeDevice()
        let website = try await FerryFaultyServer()
        website.on("/devices", .reply(status: 204))
        website.on("/tides.mp3", .reply(body: .data(Data(repeating: 7, count: 1 << 20))))

        // The app, at each launch.
        var direct = FerrySession.Configuration()
        direct.proxies = .direct
        try await FerryPushRegistrar(url: website.url("/devices"), session: FerrySession(configuration: direct))
            .register(phone.token)
        print("app: sent its token to its server")

        // The server, when that request comes.
        let registry: FerrySQLitePushRegistry = try await .init(file: folder.appending(component: "devices.sqlite"))
        let registration: FerryPushRegistration = try JSONDecoder()
            .decode(FerryPushRegistration.self, from: try await website.request(1).body)
        try await registry.register(registration.token, for: "listener")

        // The server, when there is a new episode.
        let news = NewEpisode(title: "Tides", audio: website.url("/tides.mp3"))
        let results: [FerryDeviceToken: FerryPushResult] = try await apns.makeProvider()
            .notify("listener", of: FerryNotification(FerryBackgroundPayload(data: news)), in: registry)
        for result in results.values { print("server: the push was \(result)") }

        // The app, woken by the push. It could exit once the download is queued.
        let episode: NewEpisode = try FerryBackgroundPayload(decoding: try await phone.next().payload).data
        let queue: FerryTransferQueue = try await .background(identifier: "com.example.podcasts")
        var download: FerryTransferRequest = .download(for: FerryRequest(url: episode.audio), into: folder)
        download.proxies = .direct
        let id: String = try await queue.add(download)
        print("app: queued \"\(episode.title)\" \(queue.isInProcess ? "in its own process" : "with the daemon")")

        // The app, then or at its next launch.
        for try await completion in queue.completions {
            try await queue.acknowledge(completion)
            guard completion.transfer.id == id else { continue }
            if let error = completion.transfer.error { throw error }
            let file: URL = completion.transfer.file
            print("app: has \(file.lastPathComponent), \(try Data(contentsOf: file).count) bytes")
            break
        }
        await queue.close()
        await website.stop()
        await apns.stop()
    }
}
