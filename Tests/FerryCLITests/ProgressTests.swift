import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryCLI

struct ProgressTests {
    let server: FerryFaultyServer
    let gate = FerryFaultyServer.Gate()

    init() async throws {
        server = try await FerryFaultyServer()
        server.on("/file", .reply(body: .generated(2 << 20)).after(bytes: 1 << 20, .wait(for: gate)))
        server.on("/slow", .reply("steady").dripping(every: .milliseconds(60)))
    }

    @Test(arguments: [true, false])
    func aTerminalGetsABarWithRateAndTimeLeft(isColored: Bool) async throws {
        let folder = try TemporaryDirectory()
        let process = try onTerminal(
            "ferry get -O \(server.url("/file"))", environment: ["NO_COLOR": isColored ? nil : "1"], in: folder)
        try await process.waitUntil("show half") {
            process.output.contains(/file \[.*=.* 50% +1.0 MiB .*B\/s +\d+:\d\d left/)
        }
        gate.open()
        let screen = try await process.wait().checked().output
        #expect(screen.contains(/100% +2.0 MiB[^\r]*\r\n$/), "\(screen.debugDescription)")
        #expect(screen.contains(/\e\[\d+m/) == isColored)
    }

    @Test func anUploadGetsABar() async throws {
        let folder = try TemporaryDirectory()
        try folder.write("up", Data(count: 1 << 20))
        server.on("/up", .wait(for: gate) + .reply("ok"))
        let process = try onTerminal("ferry get -T up -o reply \(server.url())", in: folder)
        try await process.waitUntil("show the upload") { process.output.contains(/100% +1.0 MiB/) }
    }

    @Test(arguments: [
        ("ferry get URL", "steady"), ("ferry get -s -o /dev/null URL", ""), ("TERM=dumb ferry get URL >/dev/null", ""),
        ("ferry get --no-progress-meter URL >/dev/null", ""), ("ferry get URL 2>&1 >/dev/null | cat", ""),
    ])
    func noBarWhereItIsNotWanted(line: String, screen: String) async throws {
        let process = try onTerminal(line.replacing("URL", with: "\(server.url("/slow"))"))
        #expect(try await process.wait().checked().output == screen)
    }

    @Test func binaryContentReachesATerminalOnlyOnRequest() async throws {
        server.on("/", .reply("a\0b"))
        let refused = try await onTerminal("ferry get \(server.url())").wait()
        #expect(refused.status == 23 && refused.output.contains("-o FILE") && !refused.output.contains("\0"))
        #expect(try await onTerminal("ferry get -o - \(server.url())").wait().output == "a\0b")
    }

    @Test func theRateFollowsTheLastSecondsAndIgnoresWhatWasThere() {
        var meter = ProgressMeter(label: "a", start: .init(done: 500 << 20, total: 1000 << 20))
        meter.record(.init(done: 600 << 20, total: 1000 << 20), at: .seconds(1))
        #expect(meter.line(columns: 80).contains(/60% 600.0 MiB 100.0 MiB\/s +0:04 left/))
        for second in 1...10 {
            meter.record(.init(done: Int64(600 + second) << 20, total: 1000 << 20), at: .seconds(1 + second))
        }
        #expect(meter.line(columns: 80).contains(/\s1.0 MiB\/s +6:30 left/))
    }

    @Test func aLineNeverWraps() {
        let readings: [(Int64, Int64?)] = [(0, 0), (0, .max), (5, 3), (1023, nil), (.max, .max), (1 << 30, 1 << 40)]
        for (done, total) in readings {
            var meter = ProgressMeter(label: "\u{1B}" + String(repeating: "港a", count: 40), start: .init(done: 0))
            meter.record(.init(done: done, total: total), at: .milliseconds(1))
            for columns in 1...130 {
                let line = meter.line(columns: columns)
                #expect(line.count + line.count { $0 == "港" } < columns && !line.contains("\u{1B}"))
            }
        }
    }
}
