import Foundation
import Synchronization

/// Feeds, reads and reaps one child on a thread of its own, so that no cooperative thread blocks.
final class ProcessMonitor: Sendable {
    struct State {
        var output: Data = Data()
        var errors: Data = Data()
        /// Once set, the pid may belong to another process.
        var isReaped: Bool = false
        /// Set last, when the output is whole and the pipes are closed.
        var status: Int32?
    }

    let pid: pid_t
    let state: Mutex<State> = Mutex(State())

    init(pid: pid_t) { self.pid = pid }

    func send(_ signal: Int32, toGroup: Bool) {
        state.withLock { if !$0.isReaped { kill(toGroup ? -pid : pid, signal) } }
    }

    /// Runs until the child ends. Owns the three descriptors.
    func watch(input: Data, inputPipe: Int32, outputPipe: Int32, errorPipe: Int32, janitor: Janitor) {
        // Ignoring SIGPIPE for the whole process would hide one raised by Ferry.
        var blocked = sigset_t()
        sigemptyset(&blocked)
        sigaddset(&blocked, SIGPIPE)
        pthread_sigmask(SIG_BLOCK, &blocked, nil)

        var pipes = [(inputPipe, POLLOUT), (outputPipe, POLLIN), (errorPipe, POLLIN)].map {
            pollfd(fd: $0, events: Int16($1), revents: 0)
        }
        for pipe in pipes { _ = fcntl(pipe.fd, F_SETFL, O_NONBLOCK) }
        var unsent = input[...]
        var buffer = [UInt8](repeating: 0, count: 65536)
        var status: Int32?
        while status == nil {
            // The pipes cannot signal the end, since a daemon that the child started may keep them open.
            poll(&pipes, nfds_t(pipes.count), pipes[1].fd < 0 ? 2 : 50)
            status = reap(janitor: janitor)
            feed(&pipes[0].fd, from: &unsent)
            drain(&pipes[1].fd, through: &buffer, into: \.output)
            drain(&pipes[2].fd, through: &buffer, into: \.errors)
        }
        for pipe in pipes where pipe.fd >= 0 { close(pipe.fd) }
        state.withLock { $0.status = status }
    }

    private func reap(janitor: Janitor) -> Int32? {
        var info = siginfo_t()
        guard waitid(P_PID, id_t(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_signo != 0 else {
            return nil
        }
        return state.withLock {
            // The zombie still holds the group's id, so this reaches only what the child left behind.
            kill(-pid, SIGKILL)
            janitor.forget(group: pid)
            $0.isReaped = true
            var status: Int32 = 0
            guard waitpid(pid, &status, 0) == pid else { return -1 }
            return status & 0x7F == 0 ? status >> 8 : 128 + (status & 0x7F)
        }
    }

    private func feed(_ pipe: inout Int32, from unsent: inout Data) {
        guard pipe >= 0 else { return }
        let count = unsent.withUnsafeBytes { write(pipe, $0.baseAddress, $0.count) }
        if count < 0, errno == EAGAIN || errno == EINTR { return }
        unsent = unsent.dropFirst(max(count, 0))
        if count < 0 || unsent.isEmpty {
            close(pipe)
            pipe = -1
        }
    }

    private func drain(_ pipe: inout Int32, through buffer: inout [UInt8], into stream: WritableKeyPath<State, Data>) {
        while pipe >= 0 {
            let count = read(pipe, &buffer, buffer.count)
            if count > 0 {
                state.withLock { $0[keyPath: stream].append(buffer, count: count) }
            } else if count < 0, errno == EAGAIN {
                return
            } else if count == 0 || errno != EINTR {
                close(pipe)
                pipe = -1
            }
        }
    }
}
