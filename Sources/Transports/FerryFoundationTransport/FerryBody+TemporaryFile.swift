import FerryCore
import Foundation

extension FerryBody {
    /// Writes the body to a new file that only this user can read, and that the caller must remove.
    package func saveToTemporaryFile(for load: LoadControl?) async throws -> URL {
        let url: URL = FileManager.default.temporaryDirectory.appendingPathComponent("ferry-\(UUID().uuidString).tmp")
        let staged: StagedFile = try await BlockingPool.disk.runAbandonably(for: load) {
            try StagedFile(destination: url.path, mode: 0o600)
        }
        do {
            for try await chunk in self {
                try await BlockingPool.disk.runAbandonably(for: load) { try staged.file.write(chunk) }
            }
            try await BlockingPool.disk.run { try staged.commit() }
            return url
        } catch {
            try? await BlockingPool.disk.run { staged.discard() }
            throw error
        }
    }
}
