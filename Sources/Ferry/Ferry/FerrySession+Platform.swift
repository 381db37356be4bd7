import FerryClient

extension FerrySession {
    /// A session for any code in the process. It keeps no cookies and no cache, so that nothing passes between unrelated
    /// callers, and it cannot be invalidated.
    public static let shared: FerrySession = .unending {
        $0.cookieJar = nil
        $0.cache = nil
    }

    /// Makes a session. If a setting is invalid, or its transport cannot honour one, every request throws that error.
    public convenience init(configuration: Configuration = Configuration()) {
        self.init(configuration: configuration, platform: CurrentPlatform(), isShared: false)
    }

    /// Makes a session that ignores invalidation, as one that unrelated code relies on must.
    package static func unending(_ configure: (inout Configuration) -> Void) -> FerrySession {
        var configuration = Configuration()
        configure(&configuration)
        return FerrySession(configuration: configuration, platform: CurrentPlatform(), isShared: true)
    }
}
