import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryFTP

@Suite struct FaultTests {
    @Test(arguments: [
        ("short", FerryError.Code.truncatedBody), ("aborted", .truncatedBody), ("hangup", .truncatedBody),
        ("busy", .requestRefused), ("odd", .unexpectedReply),
    ])
    func aBadServerGivesASpecificError(fault: String, code: FerryError.Code) async throws {
        let server = try await Server.scripted(fault)
        await expectFailure(code) { try await server.session().data(from: server.url()) }
    }

    @Test(arguments: ["mute", "stall", "unconfirmed"])
    func silenceTimesOut(fault: String) async throws {
        let server = try await Server.scripted(fault)
        let session = try await server.session {
            if fault == "mute" {
                $0.timeouts.connect = .milliseconds(200)
            } else {
                $0.timeouts.idle = .milliseconds(200)
            }
        }
        await expectFailure(fault == "mute" ? .connectTimedOut : .idleTimedOut) {
            try await session.data(from: server.url())
        }
    }

    /// The server names 127.0.0.2, where it does not listen.
    @Test func theHostInAPassiveReplyIsIgnored() async throws {
        let server = try await Server.scripted("none")
        #expect(try await server.session().data(from: server.url()).body == Data("0123456789".utf8))
        try await server.waitForLog(of: "PASV")
    }

    @Test func aServerThatCannotResumeGivesTheWholeFile() async throws {
        let server = try await Server.scripted("norest")
        let request = FerryRequest(url: try server.url(), headers: ["Range": "bytes=4-"])
        let response = try await server.session().data(for: request)
        #expect(response.status == 200 && response.body.count == 10)
    }

    @Test func cancellingClosesTheDataConnection() async throws {
        let server = try await Server.scripted("stall")
        let task = try await server.session().dataTask(for: FerryRequest(url: server.url()))
        task.resume()
        try await eventually { task.progress.bytesReceived == 10 }
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        try await server.waitForLog(of: "closed")
    }

    @Test func cancellingAtAnyMomentFreesTheConnection() async throws {
        let server = try await Server.pyftpdlib()
        let session = try await server.session { $0.maximumConnectionsPerHost = 1 }
        let content = sample(2_000_000)
        try server.put("file", content)
        for step in 0..<30 {
            let task = Task { try await session.data(from: server.url()).body }
            try await Task.sleep(for: .microseconds(step * 400))
            task.cancel()
            do { #expect(try await task.value == content) } catch is CancellationError {}
        }
        #expect(try await session.data(from: server.url()).body == content)
    }

    @Test func aSlowReaderHoldsTheServerBack() async throws {
        let server = try await Server.scripted("endless")
        try await server.session().stream(FerryRequest(url: server.url())) { response in
            try await server.waitForLog(of: "blocked")
            var chunks = response.body.makeAsyncIterator()
            let first = try await chunks.next()
            #expect((1...1 << 20).contains(first?.count ?? 0))
        }
    }

    @Test func anUploadFailsIfEitherEndDoes() async throws {
        let server = try await Server.scripted("full")
        let (session, request) = (try await server.session(), FerryRequest(url: try server.url(), method: .put))
        await expectFailure(.remoteDiskFull) { try await session.upload(for: request, from: sample(10)) }
        let broken = AsyncThrowingStream<Data, any Error> { throw POSIXError(.EIO) }
        await expectFailure(.requestBodyFailed) { try await session.upload(for: request, from: .stream(broken)) }
    }

    /// A TLS 1.3 server sends its tickets so.
    @Test func anUploadArrivesWholeThoughTheServerWroteOnItsConnection() async throws {
        let server = try await Server.scripted("ticket")
        let request = FerryRequest(url: try server.url(), method: .put)
        #expect(try await server.session().upload(for: request, from: sample(2_000_000)).status == 201)
        try await server.process.waitUntil("store it all") { server.process.output.contains("stored 2000000") }
    }

    @Test func lineBreaksNeverReachTheServer() async throws {
        let server = try await Server.scripted("none")
        let session = try await server.session()
        for path in ["a%0D%0ADELE%20b", "a%0Ab/", "a%00", "a?b", "a;type=a"] {
            await expectFailure(.invalidURL) { try await session.data(from: server.url(path)) }
        }
        for (user, password) in [("a\r\nDELE b", "c"), ("a", "c\nDELE b"), ("a", "c\0")] {
            var request = FerryRequest(url: try server.url())
            request.credential = FerryCredential(user: user, password: password)
            await expectFailure(.invalidRequest) { try await session.data(for: request) }
        }
        _ = try await session.data(from: server.url("last;type=i"))
        try await server.waitForLog(of: "RETR last\n")
        #expect(server.log.components(separatedBy: "USER").count == 2 && !server.log.contains("DELE"))
    }

    @Test func errorsShowNeitherThePasswordNorEscapes() async throws {
        let server = try await Server.scripted("echo")
        var request = FerryRequest(url: try server.url())
        request.credential = FerryCredential(user: "alice", password: "wonder")
        let error = await expectFailure(.loginDenied) { try await server.session().data(for: request) }
        let text = try #require(error?.description)
        #expect(text.contains("530") && !text.contains("wonder") && !text.contains("\u{1B}"))
    }

    @Test func aMissingLibraryIsNamed() async {
        let error = await expectFailure(.libraryUnavailable) { try CurlLibrary(named: "libcurl.so.absent") }
        #expect(error?.message.contains("libcurl4") == true)
    }

    @Test func aLackOfDescriptorsIsNotAMissingLibrary() async {
        await #expect(processExitsWith: .success) {
            let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
            var usual = rlimit()
            getrlimit(resource, &usual)
            var none = rlimit(rlim_cur: 0, rlim_max: usual.rlim_max)
            setrlimit(resource, &none)
            // Not libcurl itself, which Foundation may have loaded already.
            await expectFailure(.systemLimitReached) { try CurlLibrary(named: "libcurl.so.absent") }
            _ = try? CurlLibrary.shared()
            setrlimit(resource, &usual)
            _ = try CurlLibrary.shared()
        }
    }

    @Test func aSocketThatLibsshClosedIsNotClosedAgain() throws {
        let connection = Connection()
        let socket = connection.openSocket(family: AF_INET, type: Int32(SOCK_STREAM.rawValue), protocol: 0)
        let file = open("/dev/null", O_RDONLY | O_CLOEXEC)
        // This closes the socket and gives its number to another file in one step.
        try #require(dup2(file, socket) == socket)
        connection.closeSocket(socket)
        #expect(try TestProcess.openDescriptors()[socket] == "/dev/null")
        close(file)
        close(socket)
    }
}
