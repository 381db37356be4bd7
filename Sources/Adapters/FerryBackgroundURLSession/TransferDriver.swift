#if FERRY_ENGINE
    import FerryTransfers
    import FerryURLSession
    import Synchronization

    /// Runs a background task as a transfer, and reports that transfer's progress and end.
    final class TransferDriver: TaskDriver {
        private struct State {
            var id: String?
            var completion: FerryTransferCompletion?
            /// The latest pause or resume. Each waits for the one before.
            var adjustment: Task<Void, Never>?
            var isPaused: Bool
        }

        private let task: URLSessionTask
        private let owner: BackgroundQueue
        private let state: Mutex<State>

        /// - Parameter transfer: Nil for a new task.
        init(task: URLSessionTask, owner: BackgroundQueue, transfer: FerryTransfer?) {
            self.task = task
            self.owner = owner
            state = Mutex(State(id: transfer?.id, isPaused: transfer?.state == .paused))
        }

        func run() async throws -> TaskContent {
            guard let session = task.session else { throw CancellationError() }
            let queue: FerryTransferQueue = try await owner.opening.value
            let id: String =
                if let known = state.withLock({ $0.id }) { known } else { try await add(to: queue, in: session) }
            do {
                let transfer: FerryTransfer = try await follow(id, in: queue, session: session)
                try await noteCompletion(of: id, in: queue)
                return try await content(of: transfer, in: session)
            } catch is CancellationError {
                // Clean up in a new task, because this one is already cancelled.
                try? await Task {
                    try? await queue.cancel(id)
                    _ = try await queue.wait(for: id)
                    try await noteCompletion(of: id, in: queue)
                }.value
                guard !Task.isCancelled, let status = (task.response as? HTTPURLResponse)?.statusCode, status == 401
                else { throw CancellationError() }
                guard task is URLSessionUploadTask else {
                    throw FerryError(.unacceptableStatus, "The server answered 401, and was given no credential")
                }
                return .none
            }
        }

        func suspensionDidChange() {
            state.withLock { state in
                state.adjustment = Task { [earlier = state.adjustment] in
                    await earlier?.value
                    await adjust()
                }
            }
        }

        var keepsOutcome: Bool { true }

        /// Acknowledges the completion only after it was reported, so that after a crash it is reported again.
        func didReportCompletion() async {
            guard let completion = state.withLock({ $0.completion.take() }) else { return }
            try? await owner.opening.value.acknowledge(completion)
            // Remove this download's own folder, which is empty unless the transfer has failed.
            let file: URL = completion.transfer.file
            guard
                let folder = [file, file.deletingLastPathComponent()].first(where: {
                    $0.deletingLastPathComponent().path == owner.downloads.path
                })
            else { return }
            try? await BlockingPool.disk.run { try FileManager.default.removeItem(at: folder) }
        }

        private func adjust() async {
            let wanted: Bool = task.state == .suspended
            guard let id = state.withLock({ $0.isPaused == wanted ? nil : $0.id }),
                let queue = try? await owner.opening.value
            else { return }
            // A POST that is in progress cannot be paused, and keeps running.
            guard (try? await wanted ? queue.pause(id) : queue.resume(id)) != nil else { return }
            state.withLock { $0.isPaused = wanted }
        }

        private func add(to queue: FerryTransferQueue, in session: URLSession) async throws -> String {
            // Wait first, or the restore would also find this transfer and create a second task for it.
            await owner.waitUntilRestored()
            let folder: URL = owner.downloads.appending(path: randomFingerprint(), directoryHint: .isDirectory)
            let request: FerryTransferRequest = try task.transferRequest(in: session, downloadingInto: folder)
            if task is URLSessionDownloadTask {
                try await BlockingPool.disk.run {
                    guard makePrivateFolders(at: folder.path) else {
                        throw FerryError.file(.cannotWriteFile, "make", folder.path)
                    }
                }
            }
            // A cancellation must not lose the transfer's identifier.
            let id: String = try await Task { try await queue.add(request) }.value
            state.withLock { $0.id = id }
            suspensionDidChange()
            return id
        }

        /// Reports the transfer's progress and answers its challenges. Returns the transfer when it has ended.
        private func follow(_ id: String, in queue: FerryTransferQueue, session: URLSession) async throws
            -> FerryTransfer
        {
            let authentication = TaskAuthentication(
                task: task, session: session, configuration: try session.engine.get().configuration)
            var refused: [FerryCredential] = []
            while true {
                for try await transfer in queue.updates(of: id) {
                    try await report(transfer.progress)
                    if transfer.state.isFinished { return transfer }
                    guard transfer.state == .waitingForCredential else { continue }
                    // The journal keeps neither the realm nor the method. The daemon answers Digest with the same password.
                    let response: URLResponse = .make(url: transfer.url, status: 401, headers: [:])
                    let (disposition, credential) = try await authentication.ask(
                        about: try FerryProtectionSpace(url: transfer.url, method: .basic), failureCount: refused.count,
                        response: response)
                    guard let credential, !refused.contains(credential) else {
                        if disposition != .cancelAuthenticationChallenge { task.noteResponse(response) }
                        throw CancellationError()
                    }
                    refused.append(credential)
                    try await queue.resume(id, credential: credential)
                    break
                }
                try Task.checkCancellation()
            }
        }

        private func report(_ progress: FerryTransferProgress) async throws {
            guard task is URLSessionDownloadTask else { return task.noteSent(progress.bytes, of: progress.totalBytes) }
            task.fields.withLock {
                $0.countOfBytesExpectedToReceive = progress.totalBytes ?? NSURLSessionTransferSizeUnknown
            }
            try await task.noteReceived(progress.bytes, added: progress.bytes - task.countOfBytesReceived)
        }

        private func noteCompletion(of id: String, in queue: FerryTransferQueue) async throws {
            let completion: FerryTransferCompletion? = try await queue.pendingCompletions().first {
                $0.transfer.id == id
            }
            state.withLock { $0.completion = completion }
        }

        private func content(of transfer: FerryTransfer, in session: URLSession) async throws -> TaskContent {
            guard transfer.state != .cancelled else { throw CancellationError() }
            let reply: Data = state.withLock { $0.completion?.reply } ?? Data()
            if let status = transfer.status ?? (transfer.state == .succeeded ? 200 : nil) {
                var headers = FerryHeaders()
                if !transfer.isUpload, transfer.state == .succeeded {
                    let name: String = PercentEncoding.encode(
                        transfer.file.lastPathComponent.utf8, allowing: PercentEncoding.unreserved)
                    headers = [
                        "Content-Disposition": "attachment; filename*=UTF-8''\(name)",
                        "Content-Length": String(transfer.progress.bytes),
                    ]
                }
                task.noteResponse(.make(url: transfer.url, status: status, headers: headers))
            }
            // URLSession treats an upload that gets an error status as completed, not as failed.
            if let error = transfer.error, !transfer.isUpload || error.code != .unacceptableStatus { throw error }
            guard let upload = task as? URLSessionUploadTask else {
                let file: URL = transfer.file
                guard try await BlockingPool.disk.run({ fileStatus(at: file.path) != nil }) else {
                    throw FerryError.file(.cannotReadFile, "find", file.path, errno: ENOENT)
                }
                return .file(file)
            }
            if let delegate = task.contentDelegate(as: (any URLSessionDataDelegate).self), !reply.isEmpty {
                try await task.tell { delegate.urlSession(session, dataTask: upload, didReceive: reply) }
            }
            return .none
        }
    }
#endif
