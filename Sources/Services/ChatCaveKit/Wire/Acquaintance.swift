import Synchronization

/// Records whether a URL is known to be a ChatCave server, because it has returned a valid response to some call.
final class Acquaintance: Sendable {
    private let state: Atomic<Bool> = Atomic(false)

    var isMade: Bool { state.load(ordering: .relaxed) }

    func make() { state.store(true, ordering: .relaxed) }
}
