import Ferry
import Foundation
import Synchronization

/// Answers one task's challenges from its delegate and the session's credential storage.
///
/// Each task has an authenticator of its own. So each gets its own challenges, and none remembers a credential that was
/// removed from the storage.
package final class TaskAuthentication: FerryCredentialStore {
    private struct State {
        weak var task: URLSessionTask?
        /// The credentials that the delegate supplied, to be stored once a server has accepted them.
        var given: [FerryProtectionSpace: (credential: URLCredential, space: URLProtectionSpace)] = [:]
    }

    private let state: Mutex<State>
    private let storage: URLCredentialStorage?
    private let signIns: SignIns
    private let configuration: FerrySession.Configuration

    package init(task: URLSessionTask, session: URLSession, configuration: FerrySession.Configuration) {
        state = Mutex(State(task: task))
        storage = session.settings.urlCredentialStorage
        signIns = session.signIns
        self.configuration = configuration
    }

    func makeAuthenticator() -> Authenticator {
        let authenticator = Authenticator(
            configuration: configuration, handler: { try await self.answer($0) }, store: self)
        for (space, credential) in signIns.stillStored(in: storage) { authenticator.remember(credential, for: space) }
        return authenticator
    }

    package func credential(for space: FerryProtectionSpace) async throws -> FerryCredential? {
        try await configuration.credentialStore?.credential(for: space)
    }

    /// Called once a server has accepted what ``answer(_:)`` gave.
    package func setCredential(_ credential: FerryCredential?, for space: FerryProtectionSpace) async throws {
        guard let given = state.withLock({ $0.given[space] }), FerryCredential(given.credential) == credential else {
            return try await configuration.credentialStore?.setCredential(credential, for: space) ?? ()
        }
        guard let storage, given.credential.persistence != .none else { return }
        if storage.credential(for: space) != given.credential {
            storage.setDefaultCredential(given.credential, for: given.space)
        }
        signIns.add(space)
    }

    private func answer(_ challenge: FerryChallenge) async throws -> FerryChallenge.Answer {
        let wanted: FerryProtectionSpace = challenge.protectionSpace
        let (disposition, credential) = try await ask(
            about: wanted, failureCount: challenge.previousFailureCount, response: challenge.response.map { .make($0) })
        switch disposition {
        case .cancelAuthenticationChallenge: throw CancellationError()
        case .rejectProtectionSpace: return .rejectProtectionSpace
        case .useCredential: return credential.map { .use($0, persistence: .permanent) } ?? .continueWithoutCredential
        case .performDefaultHandling:
            return try await configuration.challengeHandler?(challenge) ?? .performDefaultHandling
        }
    }

    /// Asks the delegate to answer a challenge. If it chooses default handling, the stored credential is tried once.
    package func ask(about wanted: FerryProtectionSpace, failureCount: Int, response: URLResponse?) async throws -> (
        URLSession.AuthChallengeDisposition, FerryCredential?
    ) {
        // URLSession raises no challenge for a bearer token.
        guard wanted.method != .bearer else { return (.performDefaultHandling, nil) }
        let space = URLProtectionSpace(wanted)
        let stored: URLCredential? = storage?.credential(for: wanted)
        let challenge = URLAuthenticationChallenge(
            protectionSpace: space, proposedCredential: state.withLock { $0.given[wanted]?.credential } ?? stored,
            previousFailureCount: failureCount, failureResponse: response, error: nil, sender: IgnoredSender())
        var (disposition, credential) =
            try await state.withLock { $0.task }?.askDelegate(about: challenge) ?? (.performDefaultHandling, nil)
        if disposition == .performDefaultHandling {
            guard let stored, state.withLock({ $0.given[wanted] == nil }) else { return (disposition, nil) }
            disposition = .useCredential
            credential = stored
        }
        if let credential { state.withLock { $0.given[wanted] = (credential, space) } }
        return (disposition, credential.flatMap(FerryCredential.init))
    }
}

extension URLSessionTask {
    func askDelegate(about challenge: URLAuthenticationChallenge) async throws -> (
        URLSession.AuthChallengeDisposition, URLCredential?
    ) {
        guard let session, let delegate = taskDelegate else { return (.performDefaultHandling, nil) }
        return try await ask { reply in
            delegate.urlSession(session, task: self, didReceive: challenge) { reply(($0, $1)) }
        }
    }
}

/// The protection spaces where a session has authenticated with a stored credential. Later requests send that
/// credential preemptively.
final class SignIns: Sendable {
    /// Kept small, because each task checks every space.
    private static let limit: Int = 32
    private let spaces = Mutex<[FerryProtectionSpace]>([])

    func add(_ space: FerryProtectionSpace) {
        spaces.withLock { $0 = $0.filter { $0 != space }.suffix(Self.limit - 1) + [space] }
    }

    func stillStored(in storage: URLCredentialStorage?) -> [(FerryProtectionSpace, FerryCredential)] {
        spaces.withLock { $0 }.compactMap { space in
            storage?.credential(for: space).flatMap(FerryCredential.init).map { (space, $0) }
        }
    }
}

/// As on Apple's platforms, a session's challenge is answered through the delegate's handler and not through its sender.
private final class IgnoredSender: NSObject, URLAuthenticationChallengeSender {
    func use(_ credential: URLCredential, for challenge: URLAuthenticationChallenge) {}
    func continueWithoutCredential(for challenge: URLAuthenticationChallenge) {}
    func cancel(_ challenge: URLAuthenticationChallenge) {}
    func performDefaultHandling(for challenge: URLAuthenticationChallenge) {}
    func rejectProtectionSpaceAndContinue(with challenge: URLAuthenticationChallenge) {}
}
