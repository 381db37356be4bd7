import Ferry
import Foundation

/// The file of a cookie storage: a property list with a version, and with the properties of each persistent cookie.
struct CookieArchive: Sendable {
    private static let version: Int = 1

    private let url: URL
    /// Where Foundation keeps the same storage, for a program that has moved to Ferry.
    private let foundationURL: URL

    init(name: String) {
        let home: URL =
            FileManager.default.urls(for: .applicationSupportDirectory, in: .userDomainMask).first
            ?? FileManager.default.temporaryDirectory
        url = home.appending(components: ProcessInfo.processInfo.processName, "cookies-\(name).plist")
        let bundle: String = Bundle.main.bundleURL.deletingPathExtension().lastPathComponent
        foundationURL = home.appending(components: bundle, ".cookies.\(name)")
    }

    /// Nil if the file cannot be read or is of a newer version. It must then not be replaced.
    func load() -> [DatedCookie]? {
        guard FileManager.default.fileExists(atPath: url.path) else {
            return Self.dictionary(at: foundationURL)?.values.compactMap(Self.cookie) ?? []
        }
        guard let file = Self.dictionary(at: url), file["version"] as? Int == Self.version else { return nil }
        return (file["cookies"] as? [Any])?.compactMap(Self.cookie)
    }

    /// `HTTPCookieStorage` cannot report an error, so if saving fails, cookies last only until the program exits.
    func save(_ cookies: [DatedCookie]) {
        let file: [String: Any] = ["version": Self.version, "cookies": cookies.map(Self.properties)]
        guard makePrivateFolders(at: url.deletingLastPathComponent().path),
            let data = try? PropertyListSerialization.data(fromPropertyList: file, format: .binary, options: 0),
            let staged = try? StagedFile(destination: url.path, mode: 0o600), (try? staged.file.write(data)) != nil
        else { return }
        try? staged.commit()
    }

    private static func dictionary(at url: URL) -> [String: Any]? {
        try? PropertyListSerialization.propertyList(from: Data(contentsOf: url), format: nil) as? [String: Any]
    }

    /// The keys and types are those of Foundation's own file, with `HttpOnly` and `Created` added.
    private static func properties(of dated: DatedCookie) -> [String: Any] {
        let cookie: HTTPCookie = dated.cookie
        let properties: [HTTPCookiePropertyKey: Any?] = [
            .name: cookie.name, .value: cookie.value, .domain: cookie.domain, .path: cookie.path,
            .expires: cookie.expiresDate?.timeIntervalSince1970, .secure: cookie.isSecure, .httpOnly: cookie.isHTTPOnly,
            .created: dated.created.timeIntervalSinceReferenceDate, .comment: cookie.comment,
        ]
        return Dictionary(
            uniqueKeysWithValues: properties.compactMap { key, value in value.map { (key.rawValue, $0) } })
    }

    private static func cookie(_ stored: Any) -> DatedCookie? {
        guard let stored = stored as? [String: Any] else { return nil }
        var properties = Dictionary(uniqueKeysWithValues: stored.map { (HTTPCookiePropertyKey($0.key), $0.value) })
        properties[.expires] = (properties[.expires] as? Double).map(Date.init(timeIntervalSince1970:))
        // `HTTPCookie` takes these only as strings.
        for flag: HTTPCookiePropertyKey in [.secure, .httpOnly] {
            properties[flag] = properties[flag] as? Bool == true ? "TRUE" : nil
        }
        let created = Date(timeIntervalSinceReferenceDate: properties[.created] as? Double ?? 0)
        return HTTPCookie(properties: properties).map { DatedCookie(cookie: $0, created: created) }
    }
}
