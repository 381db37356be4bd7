import FerryClient

extension FerrySession {
    /// A session for any code in the process. It has no cookie jar or cache, so unrelated callers share no data.
    /// Invalidating it has no effect.
    public static let shared: FerrySession = {
        var configuration = Configuration()
        configuration.cookieJar = nil
        configuration.cache = nil
        return FerrySession(configuration: configuration, platform: CurrentPlatform(), isShared: true)
    }()

    /// Runs tasks on the thread that serves the sockets, which saves two thread switches per request.
    ///
    /// ```swift
    /// await withTaskExecutorPreference(FerrySession.executor) { await crawl(urls) }
    /// ```
    ///
    /// While such a task computes or blocks, all of the process's networking waits. On Apple platforms, where
    /// URLSession owns the sockets, this is Swift's default executor.
    public static var executor: any TaskExecutor { CurrentPlatform.executor }

    /// Makes a session. If a setting is invalid, or its transport cannot honour one, every request throws that error.
    public convenience init(configuration: Configuration = Configuration()) {
        self.init(configuration: configuration, platform: CurrentPlatform(), isShared: false)
    }

}
