import FerryCore
import FoundationEssentials
import Synchronization

/// The data that a transfer receives, as a body. Releasing it stops the transfer.
final class TransferBody: BodyProvider, BodyReader {
    private let transfer: Transfer
    private let isOpen = Atomic<Bool>(false)

    init(_ transfer: Transfer) { self.transfer = transfer }

    deinit { abandon() }

    var isReplayable: Bool { false }
    var observesLoad: Bool { true }

    func open() async throws -> any BodyReader {
        guard !isOpen.exchange(true, ordering: .relaxed) else { throw FerryError.bodyAlreadyRead }
        return self
    }

    func read() async throws -> Data? {
        if case .chunk(let chunk) = try await transfer.next() { chunk } else { nil }
    }

    func abandon() { transfer.interrupt(with: CancellationError()) }
}

extension Transfer {
    func body(length: Int64?) -> FerryBody { FerryBody(provider: TransferBody(self), length: length) }
}
