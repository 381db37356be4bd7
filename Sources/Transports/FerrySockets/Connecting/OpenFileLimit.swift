import Glibc

/// How many file descriptors the process may have open. It is read each time, since a program may raise it.
package func openFileLimit() -> Int {
    var limit = rlimit()
    getrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit)
    return Int(clamping: limit.rlim_cur)
}
