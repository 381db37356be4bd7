import Ferry
import FerryImages
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ScrollingTests {
    private static let bound = 200_000
    private let server: FerryFaultyServer
    private let session: FerrySession

    /// Row N's picture is 64×64, and its red is N modulo 16.
    init() async throws {
        var files: [Data] = []
        for red in UInt8(0)..<16 {
            files.append(try await FerryImage(width: 64, height: 64) { _, _ in [red, 0, 0, 255] }.pngData())
        }
        var configuration = FerrySession.Configuration()
        configuration.maximumConnectionsPerHost = 1000
        session = FerrySession(configuration: configuration)
        server = try await FerryFaultyServer()
        server.on("*") { [files] request in
            let row = try #require(Int(request.path.dropFirst()))
            return .delay(.milliseconds(row % 7 * 3)) + .reply(body: .data(files[row % 16]))
        }
    }

    private func makeLoader(slots: Int) -> FerryImageLoader {
        var configuration = FerryImageLoader.Configuration()
        (configuration.maximumConcurrentLoads, configuration.maximumCachedBytes) = (slots, Self.bound)
        return FerryImageLoader(session: session, configuration: configuration)
    }

    private func row(_ number: Int) -> FerryImageResource {
        FerryImageResource(url: server.url("/\(number)"), fitting: .square(32))
    }

    /// With 1,000 slots, only the rows that are wanted hold the loads down.
    @Test(arguments: [6, 1000]) func aFlingRunsNoMoreLoadsThanRowsAndStaysInTheCachesBound(slots: Int) async throws {
        let (loader, rows) = (makeLoader(slots: slots), (0..<10_000).map(row))
        let viewport = FerryViewport(loader: loader)
        var (mostRunning, mostRequests, mostBytes) = (0, 0, 0)
        for top in stride(from: 0, through: 9_988, by: 11) {
            viewport.show(visible: rows[top..<top + 12], prefetching: rows[(top + 12)...].prefix(8))
            (mostRunning, mostBytes) = (max(mostRunning, loader.runningCount), max(mostBytes, loader.cachedBytes))
            mostRequests = max(mostRequests, session.activeRequestCount)
            guard top % 484 == 0 || top == 9_988 else {
                await Task.yield()
                continue
            }
            for number in top..<top + 12 {
                #expect(try await viewport[rows[number]]?.value()[16, 16] == [UInt8(number % 16), 0, 0, 255])
            }
        }
        try await eventually { loader.runningCount == 0 }
        #expect(mostRunning == min(slots, 20))
        #expect((1...min(slots, 20)).contains(mostRequests) && session.activeRequestCount == 0)
        #expect(mostBytes <= Self.bound && mostBytes > Self.bound - 2 * 32 * 32 * 4)
        #expect(rows.count { loader.cachedValue(for: $0) != nil } * 32 * 32 * 4 <= Self.bound)
    }

    @Test func askersThatRaceEachGetTheirOwnRow() async throws {
        let (loader, rows) = (makeLoader(slots: 4), (0..<80).map(row))
        try await withThrowingDiscardingTaskGroup { group in
            for seed in UInt64(0)..<8 {
                group.addTask {
                    var random = SeededGenerator(seed: seed)
                    for _ in 0..<80 {
                        let number = Int.random(in: rows.indices, using: &random)
                        let ticket = loader.request(rows[number], priority: .prefetch)
                        await Task.yield()
                        let requests = session.activeRequestCount
                        #expect(requests <= 4)
                        switch Int.random(in: 0..<5, using: &random) {
                        case 0: ticket.cancel()
                        case 1: loader.removeCachedValue(for: rows[number])
                        case 2: ticket.setPriority(.visible)
                        default:
                            let image = try await ticket.value()
                            #expect(image[0, 0][0] == UInt8(number % 16))
                        }
                    }
                }
            }
        }
        try await eventually { loader.runningCount == 0 }
    }

    @Test func theExampleWritesAContactSheet() async throws {
        let folder = try TemporaryDirectory()
        let program = try TestProcess.builtProduct("ContactSheet").path
        let output = try await ChildProcess.run(program, [folder.file("sheet.png").path], timeout: .seconds(180))
            .checked().output
        #expect(output.contains("Row 705: The data is an HTML page") && output.contains("Stopped at row 9988"))
        let sheet = try await Samples.readWithPillow(folder.read("sheet.png")).image
        try #require(sheet.size == FerryImage.Size(width: 1256, height: 632))
        let emptyCells = (0..<72).filter { sheet[56 + $0 % 12 * 104, 56 + $0 / 12 * 104] == sheet[0, 0] }
        #expect(emptyCells == [2 * 12 + 5])
    }
}
