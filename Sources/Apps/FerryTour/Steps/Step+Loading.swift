import Ferry
import FerryTesting
import FoundationEssentials
import Glibc

extension Step {
    private struct Tide: Decodable {
        let harbour: String
        let metres: Double
    }

    static let decodesJSON = Step("Load and decode JSON over TLS", server: .init(tls: .selfSigned)) { stage in
        stage.serverDoes("answers 20 requests properly, for once")
        stage.server.on("/tide", .reply(#"{"harbour":"Oban","metres":3.9}"#))
        var tides: [Tide] = []
        for _ in 1...20 {
            tides.append(try await stage.session.data(from: stage.server.url("/tide")).decode(Tide.self))
        }
        let connections: Int = stage.server.connectionCount
        try stage.ferryDid(
            "decodes \(tides[0]) \(tides.count) times, over \(connections) connection",
            if: connections == 1 && tides.allSatisfy { $0.harbour == "Oban" && $0.metres == 3.9 })
    }

    static let streamsWithoutGrowing = Step("Memory does not grow with the body") { stage in
        stage.serverDoes("sends 512 MiB as fast as it can, while the reader starts late")
        stage.server.on("/large", .reply(body: .generated(512 << 20)))
        let before: Int = peakMemoryInMiB()
        var count: Int = 0
        try await stage.session.stream(FerryRequest(url: stage.server.url("/large"))) { response in
            try await Task.sleep(for: .milliseconds(300))
            for try await chunk in response.body { count += chunk.count }
        }
        let growth: Int = peakMemoryInMiB() - before
        try stage.ferryDid(
            "streams \(count >> 20) MiB; peak memory, the server's included, grows by \(growth) MiB",
            if: count == 512 << 20 && growth < 40)
    }

    private static func peakMemoryInMiB() -> Int {
        var usage: rusage = rusage()
        getrusage(RUSAGE_SELF.rawValue, &usage)
        return usage.ru_maxrss >> 10
    }
}
