import Synchronization

/// Records whether a URL is known to be a ChatCave server, because it has returned a valid response to some call.
final class ServerRecognition: Sendable {
    private let state = Atomic<Bool>(false)

    var isConfirmed: Bool { state.load(ordering: .relaxed) }

    func confirm() { state.store(true, ordering: .relaxed) }
}
