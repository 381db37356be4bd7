#if FERRY_ENGINE
    import FerryTransfers
    import FerryURLSession
    import Synchronization

    /// A background session's transfer queue. At launch, it recreates the tasks that are unfinished or unreported.
    final class BackgroundQueue: BackgroundTransfers {
        let opening: Task<FerryTransferQueue, any Error>
        /// Holds a folder for each download.
        let downloads: URL
        private let restoration = Mutex<Task<Void, Never>?>(nil)

        init(identifier: String, configuration: FerryTransferQueue.Configuration) {
            opening = Task {
                try await FerryTransferQueue.background(identifier: identifier, configuration: configuration)
            }
            downloads = (configuration.stateFolder ?? URL(filePath: StateHome.path + "/ferry")).appending(
                path: "downloads")
        }

        func makeDriver(for task: URLSessionTask) -> (any TaskDriver)? {
            task is URLSessionDownloadTask || task is URLSessionUploadTask
                ? TransferDriver(task: task, owner: self, transfer: nil) : nil
        }

        func restoreTasks(in session: URLSession) {
            restoration.withLock { $0 = Task { @concurrent in await restore(in: session) } }
        }

        func waitUntilRestored() async { await restoration.withLock { $0 }?.value }

        func close() async { try? await opening.value.close() }

        /// Recreates the tasks of earlier launches. If the queue cannot be opened, this invalidates the session,
        /// because the program would otherwise never learn of its transfers.
        private func restore(in session: URLSession) async {
            do {
                let queue: FerryTransferQueue = try await opening.value
                // Unfinished transfers are listed first, so one that ends between the two calls is in the second list.
                let open: [FerryTransfer] = try await queue.transfers().filter { !$0.state.isFinished }
                let ended: [FerryTransfer] = try await queue.pendingCompletions().map(\.transfer)
                var seen: Set<String> = []
                var reports: [URLSessionTask] = []
                for transfer in ended + open where seen.insert(transfer.id).inserted {
                    guard let task = restore(transfer, in: session), transfer.state.isFinished else { continue }
                    reports.append(task)
                }
                guard !reports.isEmpty, let delegate = session.delegate else { return }
                Task { [reports] in
                    for task in reports { await task.waitUntilReported() }
                    session.delegateQueue.addOperation {
                        delegate.urlSessionDidFinishEvents(forBackgroundURLSession: session)
                    }
                }
            } catch {
                session.invalidate(because: URLError.from(error))
            }
        }

        /// Recreates a transfer's task. Returns nil if the transfer was not created by a session.
        private func restore(_ transfer: FerryTransfer, in session: URLSession) -> URLSessionTask? {
            guard let label = TransferLabel(transfer.label) else { return nil }
            var url = URLComponents(url: transfer.url, resolvingAgainstBaseURL: true)
            url?.percentEncodedQuery = label.query.flatMap { URLComponents(string: "?" + $0)?.percentEncodedQuery }
            var request = URLRequest(url: url?.url ?? transfer.url)
            request.httpMethod = label.method
            let blank: URLSessionTask = transfer.isUpload ? URLSessionUploadTask() : URLSessionDownloadTask()
            let task: URLSessionTask = session.add(blank, TaskPlan(request), identifier: label.identifier)
            task.taskDescription = label.description
            task.carryOn(
                with: TransferDriver(task: task, owner: self, transfer: transfer),
                isSuspended: transfer.state == .paused)
            return task
        }
    }

    /// The data needed to recreate a task at the next launch, stored as JSON in its transfer's label.
    struct TransferLabel: Codable {
        let identifier: Int
        let method: String?
        /// The URL's query. A transfer's own URL omits it, but apps use it to tell their tasks apart.
        let query: String?
        let description: String?
    }

    extension TransferLabel {
        init?(_ text: String?) {
            guard let text, let label = try? JSONDecoder().decode(Self.self, from: Data(text.utf8)) else { return nil }
            self = label
        }

        var text: String { get throws { String(decoding: try JSONEncoder().encode(self), as: UTF8.self) } }
    }
#endif
