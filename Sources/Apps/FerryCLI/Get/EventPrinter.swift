import Ferry
import FoundationEssentials

/// Follows an event source, and writes its events as one unbroken event stream.
struct EventPrinter {
    let sink: Sink
    let onConnect: (FerryResponse<Void>) throws -> Void

    func follow(_ request: FerryRequest, in session: FerrySession) async throws {
        var lastID: String?
        var hasConnected: Bool = false
        for try await update in session.eventSource(for: request.limited(by: session)).updates {
            switch update {
            case .connected(let response):
                hasConnected = true
                try onConnect(response)
            case .event(let event):
                try sink.write(Data(Self.text(of: event, after: lastID).utf8))
                lastID = event.id
            case .disconnected(let error, let delay):
                // A server that has never answered is more likely a mistake than an outage.
                if let error, !hasConnected { throw error }
                Console.shared.warn("\(error?.message ?? "The stream ended"). Reconnecting in \(delay.spelledOut)")
            }
        }
    }

    private static func text(of event: FerryEvent, after lastID: String?) -> String {
        var lines: [String] = event.type == "message" ? [] : ["event: \(event.type)"]
        if event.id != lastID { lines.append("id: \(event.id ?? "")") }
        lines += event.data.split(separator: "\n", omittingEmptySubsequences: false).map { "data: \($0)" }
        return lines.map { $0.terminalSafe + "\n" }.joined() + "\n"
    }
}
