import FerryCore

// What a middleware can learn of the load that its request belongs to.
extension FerryRequest {
    /// How many redirects, challenges and failed attempts preceded this hop. Read it in hop middleware, before sending.
    ///
    /// Hops that the cache answered without the network do not count.
    public var resendCount: Int {
        guard let log = load?.hopLog else { return 0 }
        // A download may make several requests in one load, and one that follows a success is not a resend.
        let attempts: [HopRecord] = log.hops.reversed().prefix { $0.status?.isSuccess != true || $0.failure != nil }
        let sent: Int = attempts.count { hop in
            [.miss, .revalidated, .staleIfError].contains(hop.attachments[FerryCacheVerdict.self] ?? .miss)
        }
        return sent + (attempts.count == log.hops.count ? log.droppedCount : 0)
    }

    /// Whether a redirect has led this hop away from the origin that the caller asked for.
    ///
    /// Hop middleware should add no secret to such a request.
    public var isRedirectedToOtherOrigin: Bool {
        guard let load, let origin = (target ?? (try? RequestTarget(url: url)))?.origin else { return false }
        return load.isThirdParty(origin)
    }

    /// The error with which the session interrupted this request's load, such as `totalTimedOut`.
    ///
    /// A middleware sees an interruption as task cancellation. Use this to distinguish it from the caller's own
    /// cancellation.
    public var interruption: FerryError? {
        guard let load else { return nil }
        // `watch` throws the load's interruption, if it has one.
        let probe = Promise<Void>()
        do {
            try load.watch(probe)
            load.unwatch(probe)
            return nil
        } catch {
            return error as? FerryError
        }
    }
}
