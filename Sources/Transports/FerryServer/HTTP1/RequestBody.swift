import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// A request body that did not arrive in full with its head.
@LoopActor
final class RequestBody: TrailerSource {
    private final class Reader: BodyReader {
        let body: RequestBody

        init(_ body: RequestBody) { self.body = body }

        func read() async throws -> Data? { try await body.read() }
    }

    private(set) var trailers = FerryHeaders()
    private(set) var isComplete: Bool = false
    /// The error that the client caused, if any.
    private(set) var failure: FerryError?
    /// Whether the client waits for `100 Continue`, and may still be sent it.
    var owesContinue: Bool

    private let input: RequestInput
    private let output: ResponseOutput
    private let server: HTTPServer
    private var count: Int64 = 0
    private var dataRate: MinimumDataRate
    private var isReading: Bool = false
    private var isWithdrawn: Bool = false

    init(input: RequestInput, output: ResponseOutput, server: HTTPServer, expectsContinue: Bool) {
        self.input = input
        self.output = output
        self.server = server
        owesContinue = expectsContinue
        dataRate = MinimumDataRate(server.configuration)
    }

    func stream(length: Int64?) -> FerryBody { FerryBody(provider: OneShotBody { Reader(self) }, length: length) }

    /// Whether the rest is cheap enough to read and discard, so that the connection can be reused.
    var isCheapToSkip: Bool {
        isComplete || (failure == nil && !owesContinue && !isReading && input.remainingLength ?? .max <= 256 << 10)
    }

    /// Ends the handler's access to the body. Returns whether the connection is positioned at the next request.
    func withdraw(skippingRest: Bool) async -> Bool {
        isWithdrawn = true
        if skippingRest, isCheapToSkip { while (try? await pull()) != nil {} }
        return isComplete
    }

    func sendContinueIfOwed() throws {
        guard owesContinue else { return }
        owesContinue = false
        output.encoder.writeStatusLine(100)
        output.encoder.endLine()
        try output.send()
    }

    private func read() async throws -> Data? {
        guard !isWithdrawn else { throw FerryError(.bodyAlreadyRead, "The request's body ended with its response") }
        isReading = true
        defer { isReading = false }
        return try await pull()
    }

    private func pull() async throws -> Data? {
        do {
            try sendContinueIfOwed()
            while !isComplete {
                let chunk: Data = try input.takeBody()
                try note(chunk.count)
                if let fields = input.trailers {
                    trailers = fields
                    isComplete = true
                }
                if !chunk.isEmpty { return chunk }
                if !isComplete { try await waitForMore() }
            }
            return nil
        } catch let error as FerryError {
            failure = error
            throw error
        }
    }

    private func note(_ byteCount: Int) throws {
        count += Int64(byteCount)
        let limit: Int64 = server.configuration.maximumBodyBytes
        guard count <= limit else { throw FerryError.requestTooLarge(limit: limit) }
        dataRate.didReceive(byteCount)
    }

    private func waitForMore() async throws {
        let start: Uptime = .now
        guard try await input.fill(timeout: dataRate.left) else { throw input.truncation() }
        dataRate.didWait(Uptime.now - start)
    }
}

extension FerryError {
    static func requestTooLarge(limit: Int64) -> FerryError {
        FerryError(.bodyTooLarge, "The request's body exceeds the limit of \(limit) bytes")
    }
}
