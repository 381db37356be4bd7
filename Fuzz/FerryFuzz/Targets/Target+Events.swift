import Ferry
import FoundationEssentials

@testable import FerryClient

extension Target {
    static let events: Target = Target(
        name: "events",
        texts: ["\u{FEFF}: note\r\nevent: e\rid: 1\ndata: a\ndata\n\nretry: 250\ndata:é\r\n\r\n", "id\ndata: cut"],
        words: "data: event: id: retry: \u{FEFF} \u{301} 99999999999999999999"
    ) { input in
        let limit: Int = input.count % 3 == 0 ? 20 : 1 << 20
        let whole = EventStream([input], limit: limit)
        expectEqual(whole, EventStream(input.pieces, limit: limit), "cuts change no event")
        for event in whole.events { expect(event.data.utf8.count <= limit, "the limit holds") }
        expectEqual(lines(in: [input], limit: limit), lines(in: input.pieces, limit: limit), "cuts change no line")
        expectEqual(isEventStream([input]), isEventStream(input.pieces), "cuts change no verdict on the type")
    }

    private static func isEventStream(_ chunks: [[UInt8]]) -> Bool? {
        var sniffer = EventStreamSniffer()
        for chunk in chunks { sniffer.add(Data(chunk)) }
        return sniffer.isEventStream
    }

    /// Nil stands for an error.
    private static func lines(in chunks: [[UInt8]], limit: Int) -> [[UInt8]?] {
        var splitter = LineSplitter(maximumLength: limit, repairsText: false)
        var lines: [[UInt8]?] = []
        do {
            for chunk in chunks {
                splitter.feed(Data(chunk))
                while let line = try splitter.nextLine() { lines.append(line.bytes) }
            }
            if let line = try splitter.lastLine() { lines.append(line.bytes) }
        } catch {
            lines.append(nil)
        }
        return lines
    }
}

private struct EventStream: Equatable {
    var events: [FerryEvent] = []
    var lastID: String?
    var retry: Duration?
    var hasFailed: Bool = false

    init(_ chunks: [[UInt8]], limit: Int) {
        var parser = EventParser(maximumEventBytes: limit)
        do {
            for chunk in chunks {
                parser.feed(Data(chunk))
                while let event = try parser.nextEvent() { events.append(event) }
            }
        } catch {
            hasFailed = true
        }
        (lastID, retry) = (parser.lastID, parser.retry)
    }
}
