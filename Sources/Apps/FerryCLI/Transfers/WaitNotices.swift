import Ferry
import FerryTransfers
import FoundationEssentials

/// Says why a transfer that is being waited for is not running, once each time that the reason changes.
struct WaitNotices {
    private let isSilent: Bool
    private var lastReason: String?

    init(isSilent: Bool) { self.isSilent = isSilent }

    mutating func note(_ transfer: FerryTransfer) {
        let reason: String? = Self.reason(for: transfer)
        defer { lastReason = reason }
        if let reason, reason != lastReason, !isSilent { Console.shared.note("Transfer \(transfer.id) \(reason)") }
    }

    private static func reason(for transfer: FerryTransfer) -> String? {
        switch transfer.state {
        case .paused: return "is paused. 'ferry transfers resume \(transfer.id)' continues it"
        case .waitingForNetwork: return "is waiting for a network that it may use"
        case .waitingForPower: return "is waiting for mains power"
        case .queued:
            guard let start = transfer.nextStart, start > Date() else { return "is queued behind other transfers" }
            return "is queued until \(HTTPDate.text(for: start))"
                + (transfer.error.map { ", to retry: \($0.message)" } ?? "")
        default: return nil
        }
    }
}
