import FerryCore
import FoundationEssentials
import Synchronization

/// Which script answers which request.
final class Playbook: Sendable {
    enum Cue: Sendable {
        case script(FerryFaultyServer.Script)
        case choice(isEarly: Bool, @Sendable (FerryFaultyServer.Request) async throws -> FerryFaultyServer.Script)
    }

    private struct State {
        var byPath: [String: ArraySlice<Cue>] = [:]
        var byRequest: [Int: FerryFaultyServer.Script] = [:]
        var byConnection: [Int: FerryFaultyServer.Script] = [:]
    }

    private let state = Mutex<State>(State())

    func set(_ cues: [Cue], forPath path: String) {
        state.withLock { $0.byPath[path == "*" || path.hasPrefix("/") ? path : "/" + path] = cues[...] }
    }

    func set(_ script: FerryFaultyServer.Script, forRequest number: Int) {
        state.withLock { $0.byRequest[number] = script }
    }

    func set(_ script: FerryFaultyServer.Script, forConnection number: Int) {
        state.withLock { $0.byConnection[number] = script }
    }

    func script(forConnection number: Int) -> FerryFaultyServer.Script? {
        state.withLock { $0.byConnection.removeValue(forKey: number) }
    }

    func cue(forRequest number: Int, path: String) -> Cue {
        state.withLock { state in
            if let script = state.byRequest.removeValue(forKey: number) { return .script(script) }
            // A test writes "/a b", and its client sends "/a%20b".
            for key in [path, String(decoding: PercentEncoding.decode(path.utf8), as: UTF8.self), "*"] {
                guard let cues = state.byPath[key], let cue = cues.first else { continue }
                if cues.count > 1 { state.byPath[key] = cues.dropFirst() }
                return cue
            }
            return .script(.reply("No script for \(path.quoted)\n", status: 404))
        }
    }
}
