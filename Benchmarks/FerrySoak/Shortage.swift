import Ferry
import FoundationEssentials
import Glibc

/// Takes all of a resource but a little, for an errand's first try.
struct Shortage {
    enum Resource: String {
        case descriptors, disk
    }

    let resource: Resource
    /// The descriptors or bytes that are left.
    let spare: Int

    func run(_ errand: Errand) async throws {
        // libdispatch traps if it has no descriptor when the main queue starts.
        await MainActor.run {}
        let taken: [Int32] = resource == .descriptors ? takeDescriptors() : [try takeDisk(in: errand.folder)]
        var check: (() throws -> Void)?
        do {
            check = try await errand.run()
            report("succeeded")
        } catch let error as FerryError {
            report(error.code, error.message)
        }
        for descriptor in taken { close(descriptor) }
        try check?()
        check = nil
        try await errand.run()()
        report("recovered")
    }

    private func takeDescriptors() -> [Int32] {
        var limit: rlimit = rlimit(rlim_cur: 64, rlim_max: 64)
        setrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit)
        var taken: [Int32] = []
        while case let descriptor = dup(STDERR_FILENO), descriptor >= 0 { taken.append(descriptor) }
        for descriptor in taken.suffix(spare) { close(descriptor) }
        return taken.dropLast(spare)
    }

    /// Returns a nameless file, whose closing frees the space.
    private func takeDisk(in folder: URL) throws -> Int32 {
        let path: String = folder.appending(path: "ballast").path
        let ballast: Int32 = open(path, O_CREAT | O_WRONLY, 0o600)
        var volume: statvfs = statvfs()
        guard ballast >= 0, unlink(path) == 0, fstatvfs(ballast, &volume) == 0,
            posix_fallocate(ballast, 0, Int(volume.f_bavail) * Int(volume.f_frsize) - spare) == 0
        else { throw Violation("usage", "Cannot fill \(folder.path)") }
        return ballast
    }
}
