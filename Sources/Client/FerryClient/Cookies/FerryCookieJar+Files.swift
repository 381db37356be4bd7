import FerryCore
import FerryPlatform

extension FerryCookieJar {
    /// Makes a jar that loads a Netscape cookie file, if it exists, and keeps the file up to date.
    ///
    /// Changes are written in the background, at most once a second. Call ``save()`` before the process exits. Damaged
    /// lines are dropped.
    ///
    /// A byte order mark, UTF-16, any line ending and spaces instead of tabs are accepted.
    ///
    /// - Throws: `cannotReadFile`, including for a file in another format, which is left unchanged.
    public convenience init(file: URL) async throws {
        let path: String = try file.filePath(or: .cannotReadFile)
        var cookies: [FerryCookie] = []
        do {
            let contents: CookieFile = try await BlockingPool.disk.runAbandonably { try CookieFile(path: path) }
            guard contents.isRecognized else {
                throw FerryError(.cannotReadFile, "\(path.quoted) is not a Netscape cookie file, and was left as it is")
            }
            cookies = contents.cookies
        } catch let error as FerryError where error.errno == ENOENT {}
        self.init(path: path, cookies: cookies)
    }

    /// Adds the cookies in a Netscape cookie file, and returns the numbers of the damaged lines, which it drops.
    ///
    /// - Throws: `cannotReadFile`.
    @discardableResult
    public func load(from file: URL) async throws -> [Int] {
        let path: String = try file.filePath(or: .cannotReadFile)
        let contents: CookieFile = try await BlockingPool.disk.runAbandonably { try CookieFile(path: path) }
        store(contents.cookies, isTrusted: true)
        return contents.damagedLines
    }

    /// Waits until the jar's file is up to date. An in-memory jar returns immediately.
    ///
    /// - Throws: `cannotWriteFile` or `diskFull`. Background writes report no errors, so only this call reveals a
    ///   failure.
    public func save() async throws { try await writer?.write(self) }

    /// Writes the cookies to a Netscape cookie file that only its owner can read, replacing it atomically.
    ///
    /// - Throws: `cannotWriteFile` or `diskFull`.
    public func save(to file: URL) async throws {
        try await CookieFileWriter(path: try file.filePath(or: .cannotWriteFile)).write(self)
    }
}
