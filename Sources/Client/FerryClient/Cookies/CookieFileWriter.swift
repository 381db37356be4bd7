import FerryCore
import Synchronization

/// Keeps a file in step with a jar, off the threads of its requests.
final class CookieFileWriter: Sendable {
    /// A server may set a cookie with every response, and each write is of the whole file.
    private static let pause: Duration = .seconds(1)

    private let path: String
    /// Whether a task is writing or pausing, and whether the file lags behind the jar.
    private let state = Mutex<(isRunning: Bool, isBehind: Bool)>((false, false))
    /// Held from reading the jar to the rename, so that an older state never replaces a newer.
    private let writeLock = Mutex<Void>(())

    init(path: String) { self.path = path }

    func noteChange(in jar: FerryCookieJar) {
        let wasRunning: Bool = state.withLock { state in
            defer { state = (true, true) }
            return state.isRunning
        }
        guard !wasRunning else { return }
        // The task keeps the jar, so that dropping it loses no change.
        Task.detached { [self] in
            while shouldContinue() {
                try? await write(jar)
                try? await Task.sleep(for: Self.pause)
            }
        }
    }

    func write(_ jar: FerryCookieJar) async throws {
        try await BlockingPool.disk.run { [self] in
            try writeLock.withLock { _ in
                state.withLock { $0.isBehind = false }
                let staged = try StagedFile(destination: path, mode: 0o600)
                try staged.file.write(CookieFile.text(of: jar.cookies))
                try staged.commit()
            }
        }
    }

    private func shouldContinue() -> Bool {
        state.withLock { state in
            state.isRunning = state.isBehind
            return state.isRunning
        }
    }
}
