import FerryCore
import FerrySockets
import FoundationEssentials
import Glibc

extension FerryTransportCheck {
    /// Damage is never success, and errors say what retries need to know.
    static var failures: [FerryTransportCheck] {
        [
            FerryTransportCheck("failsOnABodyCutShort") { trial in
                for framing in [FerryFaultyServer.Framing.automatic, .chunked] {
                    trial.server.on("/", .reply(body: .generated(8192), framing: framing).cut(after: 4096))
                    try await trial.expectFailure(of: trial.request(), as: .truncatedBody, .connectionLost)
                }
            },
            FerryTransportCheck("failsOnAReplyThatIsNotHTTP") { trial in
                trial.server.on("/", .raw("SSH-2.0-OpenSSH\r\n\r\n") + .close)
                try await trial.expectFailure(of: trial.request(), as: .malformedMessage, .connectionLost)
            },
            FerryTransportCheck("saysThatARefusedConnectionSentNothing") { trial in
                let (socket, url): (OpenFile, URL) = try closedPort()
                defer { withExtendedLifetime(socket) {} }
                let error: FerryError = try await trial.expectFailure(of: FerryRequest(url: url), as: .cannotConnect)
                try trial.expect("mayHaveReachedServer", error.mayHaveReachedServer, is: false)
            },
            FerryTransportCheck("neverSendsAPostTwice") { trial in
                // On a connection that has been used, where a client is most tempted to.
                try await trial.load(trial.request("/first"))
                trial.server.on("/", .close, .reply("twice"))
                let post: FerryRequest = trial.request(method: .post, body: .text("pay"))
                let error: FerryError = try await trial.expectFailure(of: post, as: .connectionLost)
                try trial.expect("mayHaveReachedServer", error.mayHaveReachedServer, is: true)
                try trial.expect("the count of requests", trial.server.requests.count, is: 2)
            },
            FerryTransportCheck("neverCompletesAnUploadWhoseSourceFailed") { trial in
                let chunks: AsyncThrowingStream<Data, any Error> = AsyncThrowingStream {
                    $0.yield(Data("half".utf8))
                    $0.finish(throwing: Trial.Shortfall(description: "the source failed"))
                }
                let upload: FerryRequest = trial.request(method: .post, body: .stream(chunks))
                try await trial.expectFailure(of: upload, as: .requestBodyFailed)
                try trial.expect("the count of whole uploads", trial.server.requests.count(where: \.isComplete), is: 0)
            },
            FerryTransportCheck("honoursTheIdleTimeout") { trial in
                trial.server.on("/", .stall)
                var request: FerryRequest = trial.request()
                request.timeouts.idle = .milliseconds(200)
                try await trial.expectFailure(of: request, as: .idleTimedOut)
            },
        ]
    }

    /// A loopback port that is bound and not listening: it refuses connections, and nobody else can take it.
    private static func closedPort() throws -> (socket: OpenFile, url: URL) {
        let descriptor: Int32 = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        guard descriptor >= 0 else { throw FerryError(.cannotListen, "Cannot make a socket", errno: errno) }
        let holder = OpenFile(descriptor: descriptor, path: "socket")
        var address: sockaddr_in = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
        var size: socklen_t = socklen_t(MemoryLayout<sockaddr_in>.size)
        let isBound: Bool = withUnsafeMutablePointer(to: &address) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                bind(descriptor, $0, size) == 0 && getsockname(descriptor, $0, &size) == 0
            }
        }
        guard isBound, let url = URL(string: "http://127.0.0.1:\(UInt16(bigEndian: address.sin_port))/") else {
            throw FerryError(.cannotListen, "Cannot reserve a port", errno: errno)
        }
        return (holder, url)
    }
}
