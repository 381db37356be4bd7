import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

/// The ways to answer a request for a range.
enum Manner: CaseIterable {
    case honest, ignoresRange, ignoresIfRange, startsEarly, startsLate, endsEarly, unknownTotal, wrongTotal, chunked
    case noValidator, weakValidator, noContentRange, garbledContentRange, multipart, encoded
    case wholeAs206, wholeAs206Chunked, shiftedBytes, sliceAs200, sliceAs200Labelled, sliceAs200Chunked
    case false416, notModified, noContent, preconditionFailed, unavailable, cut, reset

    func script(for request: FerryFaultyServer.Request, of file: Served, chance: Int) -> Script {
        guard let range = file.range(in: request) else {
            return self == .honest ? file.whole : file.whole.cut(after: Int64(1 + chance % (file.bytes.count - 1)))
        }
        var (headers, body) = (file.headers(for: range), file.bytes[range])
        var (status, isChunked) = (FerryStatus(code: 206), false)
        switch self {
        case .honest: return file.answer(request)
        case .ignoresRange: return file.whole
        case .ignoresIfRange: break
        case .startsEarly: return file.part(chance % (range.lowerBound + 1)..<range.upperBound)
        case .startsLate: return file.part(range.lowerBound + chance % range.count..<range.upperBound)
        case .endsEarly: return file.part(range.lowerBound..<range.upperBound - chance % range.count)
        case .unknownTotal, .wrongTotal:
            let total = self == .unknownTotal ? "*" : "\(file.bytes.count + 1 + chance)"
            headers["Content-Range"] = "bytes \(range.lowerBound)-\(range.upperBound - 1)/\(total)"
        case .chunked: isChunked = true
        case .noValidator: headers["ETag"] = nil
        case .weakValidator: headers["ETag"] = "W/\"0\""
        case .noContentRange: headers["Content-Range"] = nil
        case .garbledContentRange:
            let values = ["bytes 9-1/5", "items 0-1/2", "bytes -1-5/9", "bytes 0-9223372036854775807/*", "bytes /"]
            headers["Content-Range"] = values[chance % values.count]
        case .multipart:
            (headers["Content-Range"], headers["Content-Type"]) = (nil, "multipart/byteranges; boundary=b")
            body = Data("--b\r\n\r\n".utf8) + body
        case .encoded: (headers["Content-Encoding"], body) = ("gzip", noise(range.count, seed: 99))
        case .wholeAs206, .wholeAs206Chunked: (body, isChunked) = (file.bytes, self == .wholeAs206Chunked)
        case .shiftedBytes: body = file.bytes.prefix(range.count)
        case .sliceAs200, .sliceAs200Chunked: (status, headers, isChunked) = (200, file.headers, self != .sliceAs200)
        case .sliceAs200Labelled: status = 200
        case .false416:
            return .reply("<html>", status: 416, headers: ["Content-Range": "bytes */\(range.lowerBound + 1024)"])
        case .notModified: return .reply(status: 304)
        case .noContent: return .reply(status: 204)
        case .preconditionFailed: return .reply("<html>", status: 412)
        case .unavailable: return .reply("<html>", status: 503)
        case .cut: return file.answer(request).cut(after: Int64(chance % range.count))
        case .reset: return .reset
        }
        return .reply(status: status, headers: headers, body: .data(body), framing: isChunked ? .chunked : .automatic)
    }
}

private let stock = (0..<3).map { noise(900_000, seed: $0) }

@Suite struct RangePropertyTests {
    /// Each seed plays servers that answer in random manners and replace the file, until they turn honest.
    @Test(arguments: 0..<8 as Range<UInt64>)
    func endsAsOneWholeVersionOrLeavesTheOldFile(seed: UInt64) async throws {
        var random = SeededGenerator(seed: seed)
        var rig = try await Rig()
        for round in 0..<28 {
            rig.options.connections = round % 4 == 0 ? .random(in: 2...4, using: &random) : 1
            let size = Int.random(in: rig.options.connections > 1 ? 530_000...890_000 : 2...9000, using: &random)
            let versions = stock.enumerated().map { index, bytes in
                let length = size + (Bool.random(using: &random) ? 0 : .random(in: 0...999, using: &random))
                return Served(bytes: bytes.prefix(length), headers: ["ETag": "\"\(index)\""])
            }
            // Only a digest can expose well-framed wrong bytes that touch none that are held.
            let manners = Manner.allCases.filter { $0 != .shiftedBytes || rig.options.connections == 1 }
            var version = 0
            let plays = (0..<8).map { _ in
                if version < 2, Int.random(in: 0..<6, using: &random) == 0 { version += 1 }
                return (
                    manners.randomElement(using: &random) ?? .honest, version,
                    Int.random(in: 0..<1 << 30, using: &random)
                )
            }
            let turn = Mutex(0)
            rig.server.on("*") { [version] request in
                let index = turn.withLock { turn in
                    turn += 1
                    return turn - 1
                }
                let (manner, current, chance) = index < plays.count ? plays[index] : (.honest, version, 0)
                return manner.script(for: request, of: versions[current], chance: chance)
            }

            try rig.folder.write("file", "old")
            var failures = 0
            while (try? await rig.download()) == nil {
                failures += 1
                try #require(failures <= plays.count + 1, "round \(round): \(plays)")
                #expect(try rig.folder.read("file") == Data("old".utf8), "round \(round): \(plays)")
            }
            let saved = try rig.folder.read("file")
            #expect(versions.contains { $0.bytes == saved }, "round \(round): \(plays)")
            #expect(try rig.folder.names() == ["file"], "round \(round): \(plays)")
        }
    }
}
