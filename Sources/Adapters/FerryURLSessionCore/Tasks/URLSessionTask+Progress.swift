import Ferry
import Foundation
import Synchronization

extension URLSessionTask {
    /// Records the response's status and headers.
    package func noteResponse(_ response: URLResponse) {
        let length: Int64 = response.expectedContentLength
        fields.withLock { fields in
            fields.response = response
            fields.countOfBytesExpectedToReceive = length
        }
    }

    /// Sets the count of bytes sent, and queues the delegate's call if it has grown.
    package func noteSent(_ count: Int64, of length: Int64?) {
        let delegate: (any URLSessionTaskDelegate)? = taskDelegate
        let expected: Int64 = length ?? NSURLSessionTransferSizeUnknown
        fields.withLock { fields in
            // A body that is sent again counts from zero.
            let added: Int64 = count >= fields.countOfBytesSent ? count - fields.countOfBytesSent : count
            fields.countOfBytesSent = count
            fields.countOfBytesExpectedToSend = expected
            guard added > 0, let delegate, let session = fields.session, fields.state != .completed else { return }
            callbacks.add(on: session.delegateQueue) {
                delegate.urlSession(
                    session, task: self, didSendBodyData: added, totalBytesSent: count,
                    totalBytesExpectedToSend: expected)
            }
        }
        updateProgress()
    }

    /// Sets the count of bytes received, and tells a download's delegate.
    package func noteReceived(_ count: Int64, added: Int64) async throws {
        let (session, expected): (URLSession?, Int64) = fields.withLock { fields in
            fields.countOfBytesReceived = count
            return (fields.session, fields.countOfBytesExpectedToReceive)
        }
        updateProgress()
        guard added > 0, let session, let download = self as? URLSessionDownloadTask,
            let delegate = contentDelegate(as: (any URLSessionDownloadDelegate).self)
        else { return }
        try await tell {
            delegate.urlSession(
                session, downloadTask: download, didWriteData: added, totalBytesWritten: count,
                totalBytesExpectedToWrite: expected)
        }
    }

    func updateProgress() {
        fields.withLock { fields in
            guard let progress = fields.progress else { return }
            let done: Int64 = fields.countOfBytesSent + fields.countOfBytesReceived
            guard fields.state != .completed else {
                progress.totalUnitCount = max(done, 1)
                progress.completedUnitCount = max(done, 1)
                return
            }
            let (total, overflows): (Int64, Bool) = max(fields.countOfBytesSent, fields.countOfBytesExpectedToSend)
                .addingReportingOverflow(fields.countOfBytesExpectedToReceive)
            let isKnown: Bool =
                total > 0 && !overflows
                && min(fields.countOfBytesExpectedToSend, fields.countOfBytesExpectedToReceive) >= 0
            progress.totalUnitCount = isKnown ? total : -1
            progress.completedUnitCount = done
        }
    }
}
