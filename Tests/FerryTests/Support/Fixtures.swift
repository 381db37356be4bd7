import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

extension FerrySession {
    convenience init(_ configure: (inout Configuration) -> Void) {
        var configuration = Configuration()
        configure(&configuration)
        self.init(configuration: configuration)
    }

    convenience init(trusting pki: TestPKI, _ configure: (inout Configuration) -> Void = { _ in }) {
        self.init {
            $0.tls.roots = .file(pki.ca)
            configure(&$0)
        }
    }

    /// Speaks HTTP/2 without TLS.
    static func http2(_ configure: (inout Configuration) -> Void = { _ in }) -> FerrySession {
        FerrySession {
            $0.httpVersions = [.http2]
            configure(&$0)
        }
    }

    func text(_ url: URL) async throws -> String { try await data(from: url).text() }
    func text(_ request: FerryRequest) async throws -> String { try await data(for: request).text() }

    func started(_ request: FerryRequest) -> FerryTask<FerryResponse<Data>> {
        let task = dataTask(for: request)
        task.resume()
        return task
    }

    func started(_ url: URL) -> FerryTask<FerryResponse<Data>> { started(FerryRequest(url: url)) }
}

extension FerryRequest {
    static func post(_ url: URL, _ body: FerryBody = .text("order"), headers: FerryHeaders = [:]) -> FerryRequest {
        FerryRequest(url: url, method: .post, headers: headers, body: body)
    }

    func limited(connect: Duration? = nil, idle: Duration? = nil, total: Duration? = nil) -> FerryRequest {
        var request = self
        request.timeouts = FerryTimeouts(connect: connect, idle: idle, total: total)
        return request
    }
}

extension FerryBody {
    static func once(_ pieces: String...) -> FerryBody { .stream(Pieces(pieces.map { Data($0.utf8) })) }
}

extension FerryFaultyServer {
    /// A server that plays these scripts in turn, whatever the path.
    static func playing(_ scripts: Script..., options: Options = Options()) async throws -> FerryFaultyServer {
        let server = try await FerryFaultyServer(options)
        for (index, script) in scripts.enumerated() { server.on(request: index + 1, script) }
        if let last = scripts.last { server.on("*", last) }
        return server
    }
}

extension FerryFaultyServer.Script {
    static func redirect(_ code: Int = 302, to location: String) -> Self {
        .reply("moved", status: FerryStatus(code: code), headers: ["Location": location])
    }
}

func pattern(_ length: Int) async throws -> Data { try await FerryBody.generated(Int64(length)).collect(upTo: length) }

func address(_ text: String) throws -> URL { try #require(URL(string: text)) }

func cancellation(sourceLocation: SourceLocation = #_sourceLocation, _ work: () async throws -> Any) async {
    await #expect(throws: CancellationError.self, sourceLocation: sourceLocation) { _ = try await work() }
}

/// The results of `count` runs at once, in order.
func together<Value: Sendable>(_ count: Int, _ work: @escaping @Sendable (Int) async throws -> Value) async throws
    -> [Value]
{
    let tasks = (0..<count).map { index in Task { try await work(index) } }
    var values: [Value] = []
    for task in tasks { values.append(try await task.value) }
    return values
}

/// A wait that only cancellation ends.
func forever() async throws -> Never {
    while true { try await Task.sleep(for: .seconds(3600)) }
}

final class Shared<Value: Sendable>: Sendable {
    private let state: Mutex<Value>

    init(_ value: Value) { state = Mutex(value) }

    var value: Value { state.withLock { $0 } }

    @discardableResult
    func update<Result: Sendable>(_ change: (inout Value) -> Result) -> Result { state.withLock { change(&$0) } }
}

struct Mishap: Error, Equatable {}

struct Resolver: FerryResolver {
    let answer: @Sendable (String) async throws -> [String]

    func addresses(for host: String) async throws -> [FerryIPAddress] {
        try await answer(host).compactMap { FerryIPAddress($0) }
    }
}

struct Step: FerryMiddleware {
    let work: @Sendable (FerryRequest, any FerryTransport) async throws -> FerryResponse<FerryBody>

    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        try await work(request, next)
    }
}

struct Transport: FerryTransport {
    let answer: @Sendable (FerryRequest) async throws -> FerryResponse<FerryBody>

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> { try await answer(request) }
}

/// Waits until a count that only grows has stopped, and returns it.
func steadyValue(_ read: () async throws -> Int) async throws -> Int {
    var last = -1
    try await eventually("a count to stop growing") {
        try await Task.sleep(for: .milliseconds(200))
        let value = try await read()
        defer { last = value }
        return value == last
    }
    return last
}
