import FerryPlatform

/// A file descriptor that closes when its last user lets go. Its calls block: make them on `BlockingPool.disk`.
package final class OpenFile: Sendable {
    package let descriptor: Int32
    /// The name that errors give.
    package let path: String

    package init(descriptor: Int32, path: String) {
        self.descriptor = descriptor
        self.path = path
    }

    package convenience init(reading path: String) throws(FerryError) {
        let descriptor: Int32 = retryingInterrupts { open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) }
        guard descriptor >= 0 else { throw .file(.cannotReadFile, "open", path) }
        self.init(descriptor: descriptor, path: path)
    }

    deinit { close(descriptor) }

    var isSeekable: Bool { lseek(descriptor, 0, SEEK_CUR) >= 0 }

    /// The size of a regular file; nil for a pipe, a device, or a file in `/proc` that claims to be empty.
    package func knownLength() throws(FerryError) -> Int64? {
        var status: stat = stat()
        guard fstat(descriptor, &status) == 0 else { throw .file(.cannotReadFile, "read", path) }
        if status.st_mode & S_IFMT == S_IFDIR { throw .file(.cannotReadFile, "read", path, errno: EISDIR) }
        guard status.st_mode & S_IFMT == S_IFREG else { return nil }
        if status.st_size > 0 { return Int64(status.st_size) }
        return try read(upTo: 1, at: 0).isEmpty ? 0 : nil
    }

    /// Reads at `offset`, or at the descriptor's own position. Empty at the end.
    package func read(upTo count: Int, at offset: Int64? = nil) throws(FerryError) -> Data {
        let buffer: UnsafeMutableRawPointer = .allocate(byteCount: count, alignment: 1)
        let result: Int = retryingInterrupts {
            offset.map { pread(descriptor, buffer, count, off_t($0)) }
                ?? FileSystem.readBytes(descriptor, buffer, count)
        }
        if result > count / 2 {
            return Data(bytesNoCopy: buffer, count: result, deallocator: .custom { bytes, _ in bytes.deallocate() })
        }
        defer { buffer.deallocate() }
        guard result >= 0 else { throw .file(.cannotReadFile, "read", path) }
        return Data(bytes: buffer, count: result)
    }

    /// Reads the rest of a small file, such as a certificate.
    package func readToEnd(limit: Int) throws(FerryError) -> Data {
        var whole = Data()
        while case let chunk = try read(upTo: 256 << 10), !chunk.isEmpty {
            whole.append(chunk)
            guard whole.count <= limit else {
                throw FerryError(.cannotReadFile, "The file \(path.quoted) exceeds the limit of \(limit) bytes")
            }
        }
        return whole
    }

    /// Writes all of `data` at `offset`, or at the descriptor's own position.
    package func write(_ data: Data, at offset: Int64? = nil) throws(FerryError) {
        let failure: Int32 = data.withUnsafeBytes { bytes in
            var done: Int = 0
            while done < bytes.count {
                let rest: UnsafeRawBufferPointer = bytes.skipping(done)
                let result: Int = retryingInterrupts {
                    offset.map { pwrite(descriptor, rest.baseAddress, rest.count, off_t($0) + off_t(done)) }
                        ?? FileSystem.writeBytes(descriptor, rest)
                }
                guard result > 0 else { return result == 0 ? ENOSPC : errno }
                done += result
            }
            return 0
        }
        guard failure == 0 else { throw .file(.cannotWriteFile, "write", path, errno: failure) }
    }

    /// Waits until what was written is on the disk. Some file systems report a full disk only here.
    package func sync() throws(FerryError) {
        guard retryingInterrupts({ FileSystem.sync(descriptor) }) == 0 || errno == EINVAL || errno == ENOTSUP else {
            throw .file(.cannotWriteFile, "write", path)
        }
    }
}

/// Repeats a system call that a signal interrupted.
@inlinable @inline(__always)
package func retryingInterrupts<Result: BinaryInteger>(_ call: () -> Result) -> Result {
    while true {
        let result: Result = call()
        if result != -1 || errno != EINTR { return result }
    }
}

extension FerryError {
    package static func file(_ code: Code, _ verb: String, _ path: String, errno: Int32 = FileSystem.lastError)
        -> FerryError
    {
        FerryError(code, "Cannot \(verb) \(path.quoted)", errno: errno)
    }
}

extension URL {
    /// The path of a `file:` URL.
    package func filePath(or code: FerryError.Code) throws(FerryError) -> String {
        let path: String = absoluteURL.path(percentEncoded: false)
        guard isFileURL, !path.isEmpty, !path.utf8.contains(0) else {
            throw FerryError(code, "\((withoutSecrets?.absoluteString ?? "").quoted) is not a file URL")
        }
        // "file://tmp/a" names the host "tmp", and must not pass for "/a".
        if let host = host(percentEncoded: true), !host.isEmpty, host.lowercased() != "localhost" {
            throw FerryError(code, "The file URL names the host \(host.quoted); a local one starts with file:///")
        }
        return path
    }
}
