import FerryClient
import FerryCore
import FerryPlatform

extension FerrySession {
    /// Loads a URL into a temporary file that is mapped into memory.
    public func mappedData(from url: URL, in folder: URL? = nil) async throws -> FerryResponse<Data> {
        try await mappedData(for: FerryRequest(url: url), in: folder)
    }

    /// Like ``data(for:)``, but for a body of any size: the `Data` is a memory-mapped temporary file.
    ///
    /// The file has no name, and its space is freed with the data. As in a download, a compressed file such as a
    /// `.tar.gz` keeps its bytes even if the server names its format in `Content-Encoding`.
    /// - Parameters:
    ///   - request: What to load.
    ///   - folder: Where to create the file. By default `TMPDIR`, or else `/var/tmp`, since `/tmp` is often in memory.
    /// - Returns: The response, whatever its status.
    /// - Throws: What `data` throws, and `diskFull` or `cannotWriteFile`.
    public func mappedData(for request: FerryRequest, in folder: URL? = nil) async throws -> FerryResponse<Data> {
        try await perform(try register(request, phase: .running)) { load in
            do {
                let file: OpenFile = try await BlockingPool.disk.runAbandonably(for: load) { try .nameless(in: folder) }
                var request: FerryRequest = request
                if !request.attachments.contains(SavedFile.self) { request.markAsSavedFile(at: nil) }
                let response: FerryResponse<FerryBody> = try await fetch(request, for: load)
                defer { response.body.abandon() }
                let length: Int = try await file.append(contentsOf: response.body, for: load)
                return response.replacingBody(with: try await BlockingPool.disk.run { try file.mapped(length: length) })
            } catch {
                throw error.addingContext(of: load)
            }
        }
    }
}

extension OpenFile {
    fileprivate static func nameless(in folder: URL?) throws(FerryError) -> OpenFile {
        let standard: String? = ProcessInfo.processInfo.environment["TMPDIR"].flatMap { $0.isEmpty ? nil : $0 }
        let path: String =
            try folder?.filePath(or: .cannotWriteFile) ?? standard
            ?? (access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp")
        let name: String = "\(path)/.ferry-\(String(UInt64.random(in: .min ... .max), radix: 36))"
        let descriptor: Int32 = retryingInterrupts { open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0o600) }
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "write in", path) }
        unlink(name)
        return OpenFile(descriptor: descriptor, path: path)
    }

    /// Writes a body at the descriptor's position, and returns its length.
    fileprivate func append(contentsOf body: FerryBody, for load: LoadControl) async throws -> Int {
        var length: Int = 0
        for try await chunk in body {
            try await BlockingPool.disk.runAbandonably(for: load) { try self.write(chunk) }
            length += chunk.count
        }
        return length
    }

    fileprivate func mapped(length: Int) throws(FerryError) -> Data {
        guard length > 0 else { return Data() }
        // Private and writable, because `Data` mutates uniquely referenced bytes in place.
        let start: UnsafeMutableRawPointer? = mmap(
            nil, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0)
        guard let start, start != MAP_FAILED else { throw .file(.cannotReadFile, "map a file in", path) }
        return Data(bytesNoCopy: start, count: length, deallocator: .custom { start, _ in munmap(start, length) })
    }
}
