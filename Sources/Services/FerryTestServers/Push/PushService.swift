import FerryPush
import FerryServer
import FerrySockets
import FoundationEssentials
import Synchronization

/// The stand-in's side of its connections.
@LoopActor
final class PushService {
    private struct Link {
        let connection: HTTP2Server
        var tokens: ProviderTokenCheck
        var isAuthenticated: Bool = false
    }

    /// How many streams a connection gets once it has shown a valid token. Until then it has one.
    private static let streamCount: Int = 1000

    nonisolated let books: Mutex<PushServerState>
    private let key: FerryPushKey
    private var links: [Int: Link] = [:]

    nonisolated init(bundleID: String, key: FerryPushKey) {
        books = Mutex(PushServerState(bundleID: bundleID))
        self.key = key
    }

    func answer(_ request: ServerRequest) async throws -> ServerResponse {
        guard let connection = request.http2 else {
            return ServerResponse(status: 505, body: .text("APNs speaks HTTP/2\n"))
        }
        var response: ServerResponse
        do {
            try authenticate(request, on: connection)
            let body: Data
            do { body = try await request.body.collect(upTo: 64 << 10) } catch FerryError.Code.bodyTooLarge {
                throw PushRefusal(413, "PayloadTooLarge")
            }
            response = try books.withLock { try $0.answer(request, body: body) }
        } catch let refusal as PushRefusal {
            if refusal.reason == FerryPushReason.expiredProviderToken.rawValue {
                links[request.peer.connectionNumber]?.tokens.allowRenewal()
            }
            response = ServerResponse(status: FerryStatus(code: refusal.status), body: .data(refusal.json))
        }
        let name: String = request.target.hasPrefix("/3/") ? "apns-id" : "apns-request-id"
        response.headers[name] = request.headers[name] ?? UUID().uuidString.lowercased()
        return response
    }

    func goAway(reason: FerryPushReason) {
        for link in links.values { link.connection.goAway(debugData: PushRefusal(0, reason.rawValue).json) }
    }

    func connectionDidClose(_ number: Int) { links[number] = nil }

    private func authenticate(_ request: ServerRequest, on connection: HTTP2Server) throws {
        let number: Int = request.peer.connectionNumber
        if links[number] == nil { books.withLock { $0.connectionCount += 1 } }
        var link: Link = links[number] ?? Link(connection: connection, tokens: ProviderTokenCheck(key: key))
        defer { links[number] = link }
        try link.tokens.check(request.headers["authorization"], at: Date() + books.withLock { $0.clockOffset })
        guard !link.isAuthenticated else { return }
        link.isAuthenticated = true
        connection.allowStreams(Self.streamCount)
    }
}
