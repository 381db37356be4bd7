import FerryPlatform

private final class ThreadBody {
    let run: @Sendable () -> Void

    init(run: @escaping @Sendable () -> Void) { self.run = run }
}

/// Starts a detached thread that takes no signals, so that they go to the program's own threads and a write to a
/// broken pipe gives `EPIPE`.
package func startThread(_ run: @escaping @Sendable () -> Void) throws(FerryError) {
    var blocked: sigset_t = sigset_t()
    var earlier: sigset_t = sigset_t()
    sigfillset(&blocked)
    for fault in [SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT, SIGPROF] { sigdelset(&blocked, fault) }
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier)
    defer { pthread_sigmask(SIG_SETMASK, &earlier, nil) }

    let body: Unmanaged<ThreadBody> = .passRetained(ThreadBody(run: run))
    #if canImport(Darwin)
        var thread: pthread_t?
    #else
        var thread = pthread_t()
    #endif
    let status: Int32 = pthread_create(
        &thread, nil,
        { argument in
            pthread_detach(pthread_self())
            // The argument is optional on Linux, but not on Darwin.
            let context: UnsafeMutableRawPointer? = argument
            if let context { Unmanaged<ThreadBody>.fromOpaque(context).takeRetainedValue().run() }
            return nil
        }, body.toOpaque())
    guard status == 0 else {
        body.release()
        throw FerryError(.systemLimitReached, "Cannot start a thread", errno: status)
    }
}
