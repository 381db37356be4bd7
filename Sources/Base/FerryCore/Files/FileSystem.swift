import FerryPlatform

#if !canImport(Darwin)
    internal import CFerryFiles
#endif

/// The calls on files that differ between Linux and Apple's platforms. They block, and set `errno`.
package enum FileSystem {
    /// Renames a file, and fails with `EEXIST` if the new name is taken.
    package static func renameExclusively(_ path: String, to newPath: String) -> Int32 {
        #if canImport(Darwin)
            var result: Int32 = renamex_np(path, newPath, UInt32(RENAME_EXCL))
        #else
            let noReplace: UInt32 = 1
            var result: Int32 = ferry_renameat2(AT_FDCWD, path, AT_FDCWD, newPath, noReplace)
        #endif
        // NFS has no such rename.
        if result != 0, errno == EINVAL || errno == ENOSYS || errno == ENOTSUP {
            result = link(path, newPath)
            if result == 0 { unlink(path) }
        }
        return result
    }

    /// Returns when what was written is on the disk.
    static func sync(_ descriptor: Int32) -> Int32 {
        #if canImport(Darwin)
            // Darwin's fsync leaves the data in the drive's cache. Some file systems have nothing better.
            if fcntl(descriptor, F_FULLFSYNC) == 0 { return 0 }
            // A failed write may be reported only once, so a second try could hide it.
            if errno == EIO || errno == ENOSPC || errno == EDQUOT { return -1 }
        #endif
        return fsync(descriptor)
    }

    /// Whether the file is on tmpfs, and so has no disk behind it.
    package static func isInMemory(_ descriptor: Int32) -> Bool {
        #if canImport(Darwin)
            return false
        #else
            // Only files in memory answer F_GET_SEALS.
            let getSeals: Int32 = 1034
            return fcntl(descriptor, getSeals) >= 0
        #endif
    }

    /// An extended attribute of up to 4 KiB. They are used only on Linux.
    package static func attribute(_ name: String, of path: String) -> Data? {
        #if canImport(Darwin)
            return nil
        #else
            var bytes = [UInt8](repeating: 0, count: 4096)
            let count: Int = ferry_getxattr(path, name, &bytes, UInt(bytes.count))
            return count > 0 ? Data(bytes[..<count]) : nil
        #endif
    }

    /// Sets an extended attribute, where the file system has them.
    package static func setAttribute(_ name: String, of path: String, to value: Data) {
        #if !canImport(Darwin)
            _ = value.withUnsafeBytes { ferry_setxattr(path, name, $0.baseAddress, UInt($0.count), 0) }
        #endif
    }

    // `OpenFile` has methods of the same names, which hide the C library's.
    static func readBytes(_ descriptor: Int32, _ buffer: UnsafeMutableRawPointer, _ count: Int) -> Int {
        read(descriptor, buffer, count)
    }

    static func writeBytes(_ descriptor: Int32, _ bytes: UnsafeRawBufferPointer) -> Int {
        #if canImport(Darwin)
            // Darwin sends SIGPIPE to the whole process, so blocking it on the writing thread is not enough.
            _ = fcntl(descriptor, F_SETNOSIGPIPE, 1)
        #endif
        return write(descriptor, bytes.baseAddress, bytes.count)
    }

    /// The C library's `errno`, where a member of that name hides it.
    package static var lastError: Int32 { errno }
}

extension stat {
    package var modificationTime: timespec {
        #if canImport(Darwin)
            st_mtimespec
        #else
            st_mtim
        #endif
    }

    /// When the content or the metadata last changed. Unlike the modification time, no program can set it.
    package var changeTime: timespec {
        #if canImport(Darwin)
            st_ctimespec
        #else
            st_ctim
        #endif
    }
}
