import Ferry
import FerryTesting
import FoundationEssentials

extension Step {
    static let timesOut = Step("A silent server times out") { stage in
        stage.serverDoes("starts its reply, and then says nothing more")
        stage.server.on("/", .reply(body: .generated(1000)).after(bytes: 10, .stall))
        var request = FerryRequest(url: stage.server.url())
        request.timeouts.idle = .milliseconds(250)
        try await stage.ferryThrows(.idleTimedOut) { try await stage.session.data(for: request) }
    }

    static let cancels = Step("A load can be cancelled at any moment") { stage in
        stage.serverDoes("drips a body that never ends")
        stage.server.on("/", .reply(body: .endless).dripping(bytes: 1000, every: .milliseconds(10)))
        let task: FerryTask<FerryResponse<Data>> = stage.session.dataTask(for: FerryRequest(url: stage.server.url()))
        task.resume()
        for await progress in task.progressUpdates where progress.bytesReceived >= 10_000 { task.cancel() }
        do {
            try stage.ferryDid("returns \(try await task.value)", if: false)
        } catch is CancellationError {
            try await stage.server.wait { $0.openConnectionCount == 0 }
            let count: Int64 = task.progress.bytesReceived
            try stage.ferryDid("is cancelled after \(count) bytes, and closes the connection", if: count >= 10_000)
        }
    }

    static let retriesOnlyWhatIsSafe = Step("A request is sent again only if that is safe") { stage in
        stage.server.on("/timetable", .reply("09:15"), .close, .reply("09:15"))
        stage.server.on("/pay", .close, .reply("paid"))
        _ = try await stage.session.data(from: stage.server.url("/timetable"))

        stage.serverDoes("reads a GET on a reused connection, and hangs up")
        let status: FerryStatus = try await stage.session.data(from: stage.server.url("/timetable")).status
        try stage.ferryDid(
            "sends it again on a new one, and gets \(status)", if: status == 200 && stage.server.connectionCount == 2)

        stage.serverDoes("does the same to a POST")
        let payment = FerryRequest(url: stage.server.url("/pay"), method: .post, body: .text("one fare"))
        let error: FerryError = try await stage.ferryThrows(.connectionLost) {
            try await stage.session.data(for: payment)
        }
        let count: Int = stage.server.requests.count { $0.method == .post }
        try stage.ferryDid(
            "sent it \(count) time, and says mayHaveReachedServer = \(error.mayHaveReachedServer)",
            if: count == 1 && error.mayHaveReachedServer)
    }

    static let refusesStranger = Step("Servers are verified by default", server: .init(tls: .selfSigned)) {
        stage in
        stage.serverDoes("presents a self-signed certificate")
        try await stage.ferryThrows(.certificateUntrusted) { try await FerrySession().data(from: stage.server.url()) }
        let count: Int = stage.server.requests.count
        try stage.ferryDid("sent it \(count) requests", if: count == 0)
    }
}
