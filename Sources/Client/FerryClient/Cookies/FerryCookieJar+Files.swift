import FerryCore
import FerryPlatform

extension FerryCookieJar {
    /// Makes a jar that starts with the cookies in a Netscape cookie file, if it exists, and keeps it up to date.
    ///
    /// Changes are written in the background, at most once a second. Call ``save()`` before the process ends. A
    /// damaged line is dropped.
    ///
    /// - Throws: `cannotReadFile`, also for a file that is not a cookie file, which is left as it is.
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

    /// Returns when the jar's own file is up to date. A jar in memory has none, and returns at once.
    ///
    /// - Throws: `cannotWriteFile` or `diskFull`. The background writes report to nobody: this is where failure shows.
    public func save() async throws { try await writer?.write(self) }

    /// Writes the cookies as a Netscape cookie file that only its owner can read. It replaces an earlier one whole.
    ///
    /// - Throws: `cannotWriteFile` or `diskFull`.
    public func save(to file: URL) async throws {
        try await CookieFileWriter(path: try file.filePath(or: .cannotWriteFile)).write(self)
    }
}
