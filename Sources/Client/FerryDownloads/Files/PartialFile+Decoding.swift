import FerryClient
import FerryCore
import FerryPlatform

extension PartialFile {
    /// Digests the whole file.
    private func digest(_ algorithm: FileDigest.Algorithm, for load: LoadControl) async throws -> Data {
        while true {
            if let value = try await site.perform(for: load, { try self.advanceDigest(algorithm) }) { return value }
        }
    }

    /// Decodes `codings`, outermost first, until the bytes match `digest`. Returns a new partial file that holds them,
    /// or nil if they never match.
    func decoded(from codings: [ContentCoding], matching digest: FileDigest, in job: DownloadJob) async throws
        -> PartialFile?
    {
        var body: FerryBody = .file(URL(filePath: site.partPath))
        for coding in codings.reversed().prefix(ContentCoding.maximumCount) {
            body = body.decoding(coding, for: job.request)
            do {
                if let copy = try await saveCopy(of: body, matching: digest, in: job) { return copy }
            } catch FerryError.Code.decompressionFailed {
                return nil
            }
        }
        return nil
    }

    private func saveCopy(of body: FerryBody, matching digest: FileDigest, in job: DownloadJob) async throws
        -> PartialFile?
    {
        let copy: PartialFile = try await site.perform(for: job.load) { [site] in
            let copy = try PartialFile(
                at: DownloadSite(site.place.withRandomKey), keepsProgress: false, umask: job.options.umask)
            try copy.restart(as: nil, digests: [digest.algorithm])
            return copy
        }
        var failure: (any Error)?
        do {
            for try await chunk in body {
                try await site.perform(for: job.load) { try copy.store(.data(chunk), at: copy.held.size) }
            }
            if try await copy.digest(digest.algorithm, for: job.load) == digest.value { return copy }
        } catch {
            failure = error
        }
        _ = try? await BlockingPool.disk.run { copy.close(keeping: false) }
        if let failure { throw failure }
        return nil
    }
}
