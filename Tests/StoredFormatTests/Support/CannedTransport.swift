import Ferry
import Foundation
import Testing

/// Answers without a network, so that a sample's URLs need no port of this machine.
struct CannedTransport: FerryTransport {
    /// For what must be answered from the disk.
    static let unused = CannedTransport { request in
        Issue.record("\(request) was sent")
        throw CancellationError()
    }

    let answer: @Sendable (FerryRequest) throws -> (FerryStatus, FerryHeaders, FerryBody)

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        let (status, headers, body) = try answer(request)
        var response = FerryResponse(status: status, headers: headers, body: body, request: request)
        response.version = .http2
        return response
    }

    func session(_ change: (inout FerrySession.Configuration) -> Void = { _ in }) -> FerrySession {
        var configuration = FerrySession.Configuration()
        (configuration.transport, configuration.proxies) = (self, .direct)
        change(&configuration)
        return FerrySession(configuration: configuration)
    }
}

func url(_ text: String) throws -> URL { try #require(URL(string: text)) }

/// Bytes in which a misplaced range shows.
func pattern(_ count: Int) -> Data { Data((0..<count).map { UInt8($0 % 251) }) }

/// Stands for any time in the past.
let longAgo = Date(timeIntervalSince1970: 1_600_000_000)

/// In the year 9000, so that nothing expires or falls due.
let farAhead = Date(timeIntervalSince1970: 221_845_392_000)
