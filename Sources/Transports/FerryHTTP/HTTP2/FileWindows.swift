import FerrySockets

/// Shares out the large windows of one connection's downloads to files.
@LoopActor
struct FileWindows {
    /// A fully received response. The reference is weak, so that an abandoned exchange frees its bytes.
    private struct Finished {
        weak var exchange: Exchange?
    }

    /// Whether the connection has carried such a download.
    private(set) var isUsed: Bool = false
    private var allowance: Int = ReceiveWindow.fileAllowance
    private var finished: [Finished] = []

    mutating func open(_ stream: RequestStream) {
        // Bytes that still wait for the disk take as much memory as a window that is open.
        finished.removeAll { $0.exchange?.inbox.count ?? 0 == 0 }
        var free: Int = max(0, finished.reduce(allowance) { $0 - ($1.exchange?.inbox.count ?? 0) })
        stream.window.openForFile(allowance: &free)
        allowance -= stream.window.fileShare
        isUsed = true
    }

    mutating func close(_ stream: RequestStream) {
        guard stream.window.fileShare > 0 else { return }
        allowance += stream.window.fileShare
        if stream.exchange.inbox.count > 0 { finished.append(Finished(exchange: stream.exchange)) }
    }
}
