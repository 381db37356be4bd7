import FerryClient
import FerryCore
import FerryPlatform

extension FerryResponse where Body == FerryBody {
    /// How long to keep reading a body that is not an event stream. It may be an endless stream of another kind.
    private static var refusedBodyTime: Duration { .seconds(2) }

    var isLabelledAsEvents: Bool { status.code == 204 || mediaType == "text/event-stream" }

    /// The body, if it starts as an event stream does.
    ///
    /// - Throws: `decodingFailed`, with the start of the body, which is usually the server's explanation.
    func sniffedEventStream() async throws -> FerryBody {
        var sniffer = EventStreamSniffer()
        var deadline: Uptime?
        var hasEnded: Bool = true
        let peeked: FerryBody = await body.peeking { chunk in
            sniffer.add(chunk)
            if sniffer.isEventStream == false, deadline == nil { deadline = Uptime.now.after(Self.refusedBodyTime) }
            hasEnded = sniffer.isEventStream != true && !sniffer.isFull && .now < deadline ?? .never
            return !hasEnded
        }
        if sniffer.isEventStream == true { return peeked }
        defer { peeked.abandon() }
        var cause: FerryError?
        do {
            // Peeking defers any error until the body is read.
            if hasEnded { for try await _ in peeked {} }
        } catch let error as FerryError where sniffer.isEventStream == false {
            cause = error
        }
        throw replacingBody(with: sniffer.start).error(.decodingFailed, wrongTypeMessage, cause: cause)
    }

    var wrongTypeMessage: String { "The server sent \(mediaType?.quoted ?? "no Content-Type"), not text/event-stream" }
}
