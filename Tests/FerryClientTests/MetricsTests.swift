import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

struct MetricsTests {
    #if FERRY_ENGINE
        @Test func timesEachStepOfEachHop() async throws {
            let server = try await FerryFaultyServer(.init(tls: .selfSigned))
            server.on(
                "/", .delay(.milliseconds(30)) + .reply(status: 302, headers: ["Location": "/b", "Set-Cookie": "a=1"]))
            server.on("/b", .reply(body: .generated(1 << 20)))
            let metrics = try await makeSession { $0.tls.roots = server.roots }.data(from: server.url()).metrics
            try #require(metrics.hops.map(\.cause) == [.initial, .redirect])
            let (first, second) = (metrics.hops[0], metrics.hops[1])
            #expect(first.status == 302 && first.version == .http11 && first.cacheVerdict == .miss)
            #expect(
                first.connection?.remoteAddress == "127.0.0.1:\(server.port)"
                    && first.connection?.tlsVersion == "TLSv1.3")
            #expect(metrics.hops.map(\.connection?.isReused) == [false, true])
            #expect(second.request.headers["cookie"] == "a=1" && second.timings.tls == nil)

            let time = first.timings
            let steps = try [time.queue, time.lookup, time.connect, time.tls, time.send, time.wait, time.receive]
                .map { try #require($0) }
            #expect(steps.allSatisfy { $0 >= .zero } && steps.reduce(.zero, +) == time.total)
            #expect(steps[4] + steps[5] >= .milliseconds(30) && second.timings.start >= .milliseconds(30))
            #expect(try #require(metrics.duration) > second.timings.start)
        }
    #endif

    @Test func aChallengeMakesAHop() async throws {
        let stub = FerryStubTransport()
        stub.on("*", .reply(status: 401, headers: ["WWW-Authenticate": "Basic realm=\"a\""]), .reply("in"))
        let session = makeSession(stub) { $0.passwordPolicy = .afterChallenge }
        let hops = try await session.data(from: url("https://me:hush@a.test/")).metrics.hops
        #expect(hops.map(\.cause) == [.initial, .challenge])
        #expect(hops.last?.request.curlCommand().contains("'Authorization: <hidden>'") == true)
    }

    #if FERRY_ENGINE
        @Test func aFailedLoadKeepsItsHops() async throws {
            let (server, clock) = (try await FerryFaultyServer(), FerryTestClock(advancesAutomatically: true))
            server.on("/", .reset, .reply("all of it").cut(after: 3))
            let session = makeSession { ($0.retryPolicy, $0.clock) = (.transient(), clock) }
            let hops = try await requireFailure { try await session.data(from: server.url("/?key=hush")) }.metrics.hops
            #expect(hops.map(\.cause) == [.initial, .retry] && hops.map(\.status) == [nil, 200])
            #expect(hops.map(\.failureCode) == [.connectionLost, .truncatedBody])
            #expect(hops.map(\.timings.retryDelay) == [nil, clock.sleeps.first])
            #expect(hops.allSatisfy { $0.timings.connect != nil && $0.timings.total != nil })
            #expect(!"\(hops)".contains("hush"))
        }
    #endif

    @Test func aTimeoutAndACancellationKeepTheirHop() async throws {
        let stub = FerryStubTransport()
        stub.on("*", .hang)
        var request = FerryRequest(url: try url("https://a.test/"))
        let task = makeSession(stub).dataTask(for: request)
        task.resume()
        try await stub.request(1)
        task.cancel()
        _ = try? await task.value
        #expect(task.metrics.hops.map(\.failure) == ["Cancelled"])
        request.timeouts.total = .seconds(1)
        let error = try await requireFailure { try await makeSession(stub).data(for: request) }
        #expect(error.metrics.hops.map(\.failureCode) == [.totalTimedOut])
    }

    @Test func aHopEndsWithItsBody() async throws {
        let stub = FerryStubTransport()
        stub.on("*", .chunks([Data([1])]))
        try await makeSession(stub).stream(FerryRequest(url: url("https://a.test/"))) { response in
            #expect(response.metrics.duration == nil && response.metrics.hops.first?.timings.wait != nil)
            for try await _ in response.body {}
            #expect(response.metrics.duration != nil)
        }
    }

    @Test func showsTheCachesVerdict() async throws {
        let server = try await FerryFaultyServer()
        server.on("/", .reply("kept", headers: ["Cache-Control": "max-age=600", "Set-Cookie": "a=1"]))
        let session = FerrySession(configuration: .ephemeral)
        _ = try await session.data(from: server.url())
        session.configuration.cookieJar?.removeAll()
        let hop = try #require(try await session.data(from: server.url()).metrics.hops.first)
        #expect(hop.cacheVerdict == .hit && hop.connection == nil && hop.timings.total != nil)
        #expect(session.configuration.cookieJar?.cookies == [], "a stored response must not set its cookies again")
    }

    @Test func keepsOnlyTheLatestHops() async throws {
        let stub = FerryStubTransport()
        stub.on("*", .reply(status: 302, headers: ["Location": "/"]))
        let session = makeSession(stub) { $0.redirectPolicy = .follow(limit: 150) }
        let hops = try await requireFailure { try await session.data(from: url("https://a.test/")) }.metrics.hops
        #expect(hops.count == 100 && hops.first?.cause != .initial && hops.last?.cause == .redirect)
    }

    @Test func aLoadIsFreedWithItsResponse() async throws {
        let stub = FerryStubTransport()
        stub.on("*", .fail(.cannotConnect), .reply("ok"))
        let session = makeSession(stub) {
            ($0.retryPolicy, $0.clock) = (.transient(), FerryTestClock(advancesAutomatically: true))
        }
        weak var load: LoadControl?
        do {
            let response = try await session.data(from: url("https://a.test/"))
            load = response.request.load
            #expect(load != nil && response.metrics.hops.count == 2)
        }
        try await eventually { load == nil }
    }
}

struct CurlCommandTests {
    @Test(arguments: [FerryMethod.put, .post]) func retriesOnlyWhatIsSafeToRepeat(method: FerryMethod) throws {
        let request = FerryRequest(url: try url("https://a.test/"), method: method)
        let command = makeSession { $0.retryPolicy = .transient(limit: 2) }.curlCommand(for: request)
        #expect(command.contains("--retry 2") == (method == .put))
    }

    @Test func hidesSecretsByTheirNames() throws {
        let json = #"{"user":"ann","a":[{"Pass\u0077ord" : {"x":"hush}"},"n":1}],"next":"/?token=hush"}"#
        let request = FerryRequest(
            url: try url("https://me:hush@a.test/p?q=1&access%5Ftoken=hush&author=b#hush"), method: .put,
            headers: ["Authorization": "hush", "X-Api-Key": "hush", "Referer": "https://b.test/?sig=hush"],
            body: .text(json, mediaType: "application/json"))
        #expect(
            request.curlCommand() == """
                curl -X PUT -H 'Authorization: <hidden>' -H 'X-Api-Key: <hidden>' \
                -H 'Referer: https://b.test/?sig=<hidden>' -H 'Content-Type: application/json' \
                --data-raw '{"user":"ann","a":[{"Pass\\u0077ord":"<hidden>","n":1}],"next":"<hidden>"}' \
                'https://<hidden>@a.test/p?q=1&access%5Ftoken=<hidden>&author=b'
                """)
    }

    @Test(arguments: [FerryCredential(user: "ann", password: "hush"), FerryCredential(token: "hush")])
    func signsInAsTheRequestDoes(credential: FerryCredential) async throws {
        let server = try await FerryFaultyServer()
        server.on("/") {
            $0.headers["Authorization"] == credential.authorization
                ? .reply("in") : .reply(status: 401, headers: ["WWW-Authenticate": "Basic realm=\"r\""])
        }
        var request = FerryRequest(url: server.url())
        request.credential = credential
        #expect(request.curlCommand().contains("<hidden>") && !request.curlCommand().contains("hush"))
        let command = request.curlCommand(revealingSecrets: true)
        #expect(try await ChildProcess.run("bash", ["-c", command]).checked().output == "in")
    }

    @Test(arguments: [
        (
            FerryBody.text("u=a&password=hush", mediaType: "application/x-www-form-urlencoded"),
            "'u=a&password=<hidden>'"
        ),
        (.text("hush"), "--data-binary @body"), (.stream(FerryBody.text("hush")), "--data-binary @body"),
        (.file(URL(fileURLWithPath: "/srv/a b")), "--data-binary '@/srv/a b'"),
    ])
    func showsOnlyBodiesThatItCanSearch(body: FerryBody, words: String) throws {
        let command = FerryRequest(url: try url("https://a.test/"), method: .post, body: body).curlCommand()
        #expect(command.hasSuffix("\(words) https://a.test/"), "\(command)")
    }

    #if FERRY_ENGINE
        @Test(arguments: [
            "it's $(touch x) `touch x` \\' !! \"q\" *", "@/etc/hostname", "a\n'; touch x; '\u{1B}[2J\u{202E}\\", "",
            "é '\u{301}",
        ])
        func aShellSendsTheSameRequest(text: String) async throws {
            let (server, folder, session) = (try await FerryFaultyServer(), try TemporaryDirectory(), FerrySession())
            let request = FerryRequest(
                url: server.url("/a'b;c?d=$(e)&f"), method: .patch,
                headers: ["X-Note": text.filter { $0 != "\n" && $0 != "\u{1B}" }], body: .text(text, mediaType: nil))
            _ = try await session.data(for: request)
            let command = session.curlCommand(for: request, revealingSecrets: true)
            #expect(command == command.printable)
            try await ChildProcess.run("bash", ["-c", command], directory: folder.url).checked()
            let sent = server.requests.map { seen in
                [seen.method.rawValue, seen.target, seen.text] + seen.headers.map { "\($0.name): \($0.value)" }.sorted()
            }
            #expect(sent.count == 2 && sent.first == sent.last)
            // A shell without $'…' may send other bytes, but must run nothing.
            try await ChildProcess.run("dash", ["-c", command], directory: folder.url)
            #expect(try folder.names().isEmpty)
        }
    #endif
}
