import Ferry
import FerryFoundationTypes
import Foundation
import Synchronization

extension URLSessionTask {
    /// Converts `source`, except for its body stream. The session's network policy applies, unless the request
    /// restricts it further.
    package static func convert(_ source: URLRequest, for configuration: FerrySession.Configuration) throws
        -> FerryRequest
    {
        guard source.url?.scheme != nil else {
            throw FerryError(.unsupportedScheme, "The request has no URL, or its URL has no scheme")
        }
        // Ferry reads such a type as text/plain, as browsers do. URLSession refuses it.
        if let type = source.url?.dataURLType?.prefix(while: { $0 != ";" }), !type.isEmpty,
            type.count(where: { $0 == "/" }) != 1
        {
            throw FerryError(.invalidURL, "The data URL's media type is not valid")
        }
        var plain: URLRequest = source
        plain.mainDocumentURL = nil
        plain.httpBodyStream = nil
        plain.httpBody = source.httpBody
        var request = try FerryRequest(plain)
        if let url = source.mainDocumentURL { request.values[MainDocument.self] = MainDocument(url: url) }
        var policy: FerryNetworkPolicy = configuration.networkPolicy
        if !source.allowsCellularAccess { policy.allowsCellular = false }
        if !source.allowsExpensiveNetworkAccess || !source.allowsConstrainedNetworkAccess {
            policy.allowsMetered = false
        }
        request.networkPolicy = policy == configuration.networkPolicy ? nil : policy
        return request
    }

    /// A body that starts with `first`, and asks the delegate for a stream each time after that.
    func streamedBody(startingWith first: InputStream?, in session: URLSession, mediaType: String?) -> FerryBody {
        let unread = Mutex(first.map(InputStreamChunks.init))
        // Capture self weakly, because the task's metrics retain the body.
        return .restartable(mediaType: mediaType) { [weak self] in
            if let chunks = unread.withLock({ $0.take() }) { return chunks }
            guard let self, let delegate = taskDelegate, let stream = try await askForBodyStream(delegate, in: session)
            else {
                throw FerryError(
                    .bodyAlreadyRead, "The request needs a new body stream, but the delegate did not provide one")
            }
            return InputStreamChunks(stream)
        }
    }

    func askForBodyStream(_ delegate: any URLSessionTaskDelegate, in session: URLSession) async throws -> InputStream? {
        let answer: StreamHandoff = try await ask { reply in
            delegate.urlSession(session, task: self) { reply(StreamHandoff(stream: $0)) }
        }
        return answer.stream
    }
}

/// `Sendable` is unchecked because the delegate hands over ownership of the stream.
private struct StreamHandoff: @unchecked Sendable {
    let stream: InputStream?
}

extension URL {
    /// The part of a data URL before the comma, in lower case. Nil for any other URL.
    var dataURLType: String? {
        scheme?.lowercased() == "data" ? absoluteString.dropFirst("data:".count).prefix { $0 != "," }.lowercased() : nil
    }
}
