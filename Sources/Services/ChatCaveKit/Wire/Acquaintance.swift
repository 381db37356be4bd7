import Synchronization

/// Whether a URL has proved to be a ChatCave server's, by giving any call an answer that made sense.
final class Acquaintance: Sendable {
    private let state: Atomic<Bool> = Atomic(false)

    var isMade: Bool { state.load(ordering: .relaxed) }

    func make() { state.store(true, ordering: .relaxed) }
}
