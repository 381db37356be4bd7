import Ferry
import FerryCore
import FerryServer
import FerrySockets
import FoundationEssentials
import Glibc

/// Lets any HTTP client drive a session's cache: it loads each request that it gets on loopback from one origin.
///
///     CacheFrontEnd ORIGIN [DIRECTORY [CAPACITY]]
///
/// It prints its port, and adds `Cache-Verdict` to each response. A failed load is a 502.
@main
enum CacheFrontEnd {
    static func main() async throws {
        let arguments: [String] = Array(CommandLine.arguments.dropFirst())
        guard let origin = arguments.first, let loopback = FerryIPAddress("127.0.0.1") else {
            print("usage: CacheFrontEnd ORIGIN [DIRECTORY [CAPACITY]]")
            exit(2)
        }
        var configuration: FerrySession.Configuration = .ephemeral
        (configuration.redirectPolicy, configuration.decompressesResponses) = (.never, false)
        // Cookies are the client's. A jar here would add one client's to the requests of all the others.
        configuration.cookieJar = nil
        configuration.cacheBehavior = .browser
        if arguments.count > 1 {
            let capacity: Int64? = arguments.dropFirst(2).first.flatMap { Int64($0) }
            configuration.cache = .disk(at: URL(filePath: arguments[1]), capacity: capacity ?? 64 << 20)
        }
        let session: FerrySession = FerrySession(configuration: configuration)
        let server: HTTPServer = try await HTTPServer(at: .ip(loopback, port: 0)) { request in
            do {
                return try await relay(request, to: origin, through: session)
            } catch {
                return ServerResponse(status: 502, body: .text("\(error)"))
            }
        }
        if case .ip(_, let port) = server.address { print(port) }
        fflush(nil)
        while true { try await Task.sleep(for: .seconds(3600)) }
    }

    private static func relay(
        _ incoming: ServerRequest, to origin: String, through session: FerrySession
    ) async throws -> ServerResponse {
        guard incoming.target.hasPrefix("/"), let url = URL(string: origin + incoming.target) else {
            return ServerResponse(status: 400)
        }
        var request: FerryRequest = FerryRequest(url: url, method: incoming.method, headers: incoming.headers)
        for name in ["Host", "Connection", "Content-Length", "Transfer-Encoding"] { request.headers[name] = nil }
        let content: Data = try await incoming.body.collect(upTo: 1 << 20)
        if !content.isEmpty { request.body = .data(content) }

        let response: FerryResponse<Data> = try await session.data(for: request)
        var headers: FerryHeaders = response.headers
        headers["Cache-Verdict"] = response.cacheVerdict.description
        return ServerResponse(status: response.status, headers: headers, body: .data(response.body))
    }
}
