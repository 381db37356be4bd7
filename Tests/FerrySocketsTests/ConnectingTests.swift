import FerryCore
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@Suite struct HappyEyeballsTests {
    let start = Uptime(nanoseconds: 1)

    /// These are never connected to: a race does no I/O.
    func addresses(_ texts: String) -> [SocketAddress] {
        texts.split(separator: " ").compactMap { FerryIPAddress(String($0)) }.map { .ip($0, port: 1) }
    }

    @Test(arguments: [
        ("::1 ::2 ::3 127.0.0.1", "::1 127.0.0.1 ::2 ::3"),
        ("127.0.0.1 127.0.0.2 ::1 ::2 ::3", "127.0.0.1 ::1 127.0.0.2 ::2 ::3"),
        ("::1 ::1 ::2", "::1 ::2"), ("", ""),
    ])
    func familiesTakeTurns(given: String, tried: String) {
        var race = HappyEyeballs(addresses: addresses(given))
        for address in addresses(tried) {
            #expect(race.next(at: start) == .attempt(address))
            race.attemptFailed(FerryError(.cannotConnect, "refused"))
        }
        #expect(race.next(at: start) == .giveUp)
    }

    @Test func anAttemptHasAHeadStartAndIsNotGivenUp() {
        let both = addresses("::1 127.0.0.1")
        var race = HappyEyeballs(addresses: both)
        let later = start.after(.milliseconds(250))
        #expect(race.next(at: start) == .attempt(both[0]))
        #expect(race.next(at: start.after(.milliseconds(249))) == .wait(until: later))
        #expect(race.next(at: later) == .attempt(both[1]))
        race.attemptFailed(FerryError(.cannotConnect, "refused"))
        #expect(race.next(at: later) == .wait(until: .never))
    }

    @Test(arguments: [[ECONNREFUSED, ENETUNREACH], [EADDRNOTAVAIL, ECONNREFUSED]])
    func aMissingFamilyDoesNotHideTheRealFailure(failures: [Int32]) {
        var race = HappyEyeballs(addresses: addresses("::1 127.0.0.1"))
        for failure in failures {
            _ = race.next(at: start)
            race.attemptFailed(FerryError(.cannotConnect, "failed", errno: failure))
        }
        #expect(race.failure?.errno == ECONNREFUSED)
    }
}

@LoopActor
@Suite struct ConnectingTests {
    /// A listener whose queue is full, so that the kernel ignores further attempts.
    func silentListener() async throws -> (Listener, AsyncSocket) {
        let listener = try Listener(at: .loopback(port: 0), backlog: 0)
        return (listener, AsyncSocket(try await SocketStream.connect(toFirstOf: [listener.address])))
    }

    @Test func passesOverAddressesThatRefuseOrStaySilent() async throws {
        let (closed, open) = (try ReservedPort(), try Listener(at: .loopback(port: 0)))
        let (silent, filler) = try await silentListener()
        let stream = try await SocketStream.connect(toFirstOf: [
            .loopback(port: UInt16(closed.number)), silent.address, open.address,
        ])
        #expect(stream.remoteAddress == open.address)
        for close in [stream.close, silent.close, filler.close, open.close] { close() }
    }

    @Test func aRefusalNamesTheAddress() async throws {
        let closed = try ReservedPort()
        let error = try await failure {
            try await SocketStream.connect(toFirstOf: [.loopback(port: UInt16(closed.number))])
        }
        #expect(error?.message == "Cannot connect to 127.0.0.1:\(closed.number): Connection refused")
    }

    @Test func cancellingEndsAnAttempt() async throws {
        let (silent, filler) = try await silentListener()
        let attempt = Task { try await SocketStream.connect(toFirstOf: [silent.address]) }
        try await Task.sleep(for: .milliseconds(10))
        attempt.cancel()
        await #expect(throws: CancellationError.self) { try await attempt.value }
        silent.close()
        filler.close()
    }

    @Test func waitsForRoomAtABusyUnixSocket() async throws {
        let directory = try TemporaryDirectory()
        let path = directory.file("s").path
        let listener = try Listener(at: .unix(path: path), backlog: 0)
        defer { listener.close() }
        let clients = (0..<3).map { _ in Task { AsyncSocket(try await SocketStream.connect(toUnixSocket: path)) } }
        try await Task.sleep(for: .milliseconds(10))
        for _ in clients { try await AsyncSocket(try #require(try await listener.accept())).write(Data([7])) }
        for client in clients { #expect(try await client.value.read() == Data([7])) }
    }

    @Test(arguments: [("missing", "No such file"), (String(repeating: "x", count: 108), "1 to 107"), ("s\0x", "NUL")])
    func aBadUnixPathIsNamed(name: String, words: String) async throws {
        let directory = try TemporaryDirectory()
        let listener = try Listener(at: .unix(path: directory.path + "/s"))
        defer { listener.close() }
        let error = try await failure { try await SocketStream.connect(toUnixSocket: directory.path + "/" + name) }
        #expect(error?.code == .cannotConnect && error?.message.contains(words) == true)
    }

    @Test func aTakenPortCannotBeListenedOn() async throws {
        let listener = try Listener(at: .loopback(port: 0))
        defer { listener.close() }
        #expect(try await failure { try Listener(at: listener.address) }?.code == .cannotListen)
    }
}

/// No name here reaches a name server.
@Suite struct ResolverTests {
    struct Fixed: FerryResolver {
        let answer: Result<[FerryIPAddress], FixtureError>

        func addresses(for host: String) async throws -> [FerryIPAddress] { try answer.get() }
    }

    @Test(arguments: ["localhost", "app.localhost", "localhost."])
    func localNamesAreLoopback(host: String) async throws {
        #expect(try await SystemResolver().resolve(host).map(\.description) == ["::1", "127.0.0.1"])
    }

    @Test(arguments: ["a.invalid", "a.onion", "a.onion."])
    func reservedNamesAreNotLookedUp(host: String) async throws {
        let error = try await failure { try await SystemResolver().resolve(host) }
        #expect(error?.code == .hostNotFound && error?.message.contains("reserved") == true)
    }

    @Test func manyCallersEachGetTheSystemsAnswer() async throws {
        // Only getaddrinfo reads these short forms of an address.
        let lookups = (0..<200).map { index in Task { try await SystemResolver().resolve("127.\(index % 5 + 1)") } }
        for (index, lookup) in lookups.enumerated() where index % 3 == 0 { lookup.cancel() }
        for (index, lookup) in lookups.enumerated() where index % 3 != 0 {
            #expect(try await lookup.value.map(\.description) == ["127.0.0.\(index % 5 + 1)"])
        }
    }

    @Test(arguments: [Fixed(answer: .success([])), Fixed(answer: .failure(FixtureError("down")))])
    func anotherResolversFailureIsHostNotFound(resolver: Fixed) async throws {
        #expect(try await failure { try await resolver.resolve("a.test") }?.code == .hostNotFound)
        #expect(try await resolver.resolve("::1").map(\.description) == ["::1"])
    }
}
