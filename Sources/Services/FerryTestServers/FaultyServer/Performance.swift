import FerryCore
import FerryHTTP
import FerryServer
import FerrySockets
import FoundationEssentials

/// Plays a script on a connection. Whatever ends the connection ends the script by throwing.
@LoopActor
struct Performance {
    private typealias Step = FerryFaultyServer.Script.Step

    /// The longest wait for a client to take our last bytes.
    private static let lingerTime: Duration = .seconds(5)

    private let socket: AsyncSocket
    /// Nil for a script that plays before any request.
    private let upload: RecordedUpload?

    init(on socket: AsyncSocket, upload: RecordedUpload?) {
        self.socket = socket
        self.upload = upload
    }

    func answer(with cue: Playbook.Cue) async throws -> ServerResponse.AfterTakeOver {
        defer { upload?.markAsHeard() }
        switch cue {
        case .script(let script):
            if !script.isEarly { try await play([.readBody(upTo: .max, sendsContinue: true)]) }
            return try await play(script)
        case .choice(let isEarly, let choose):
            if !isEarly { try await play([.readBody(upTo: .max, sendsContinue: true)]) }
            guard let upload else { return .close }
            upload.markAsHeard()
            return try await answer(with: .script(Self.script(from: choose, for: upload.snapshot)))
        }
    }

    func play(_ script: FerryFaultyServer.Script) async throws -> ServerResponse.AfterTakeOver {
        upload?.markAsHeard()
        try await play(script.steps)
        try await upload?.read(upTo: .max)
        return .keepServing
    }

    /// Off the loop, where a test's closure that blocks would stop the client too.
    @concurrent private nonisolated static func script(
        from choose: @Sendable (FerryFaultyServer.Request) async throws -> FerryFaultyServer.Script,
        for request: FerryFaultyServer.Request
    ) async -> FerryFaultyServer.Script {
        do { return try await choose(request) } catch { return .reply("The script threw: \(error)\n", status: 500) }
    }

    private func play(_ steps: [Step]) async throws {
        for step in steps {
            switch step {
            case .send(let transmission):
                try await send(transmission)
            case .readBody(let limit, let sendsContinue):
                if sendsContinue, upload?.takeExpectation() == true {
                    try await socket.write(Data("HTTP/1.1 100 Continue\r\n\r\n".utf8))
                }
                try await upload?.read(upTo: limit)
            case .delay(let duration):
                try await wait(for: Promise(), until: Uptime.now.after(duration))
            case .wait(let gate):
                try await wait(for: gate.opening())
            case .stall:
                try await wait(for: Promise())
            case .drop, .close:
                // With the socket's own side ended first, TLS has no way to say goodbye.
                if case .drop = step { socket.stream.socket.finishWriting() }
                await socket.closeGently(within: Self.lingerTime)
                throw CancellationError()
            case .reset:
                try await reset()
                throw CancellationError()
            }
        }
    }

    private func wait(for promise: Promise<Void>, until deadline: Uptime = .never) async throws {
        socket.onPeerDone = { promise.interrupt(with: CancellationError()) }
        defer { socket.onPeerDone = nil }
        try await promise.value(until: deadline)
    }

    private func reset() async throws {
        // A reset discards what the kernel has not delivered yet.
        let deadline: Uptime = Uptime.now.after(Self.lingerTime)
        while case .ip = socket.stream.socket.remoteAddress, socket.stream.socket.unsentByteCount > 0, .now < deadline {
            try await play([.delay(.milliseconds(1))])
        }
        socket.reset()
    }

    private func send(_ transmission: Transmission) async throws {
        let body: FerryBody
        do {
            body = try await transmission.body.prepared()
        } catch {
            return try await play(
                FerryFaultyServer.Script.reply("The script's body failed: \(error)\n", status: 500).steps)
        }
        let head: ScriptedHead.Encoded = transmission.head?.encoded(for: body, answering: upload?.request) ?? .init()
        // The head waits for a body that is at hand, so that a small reply arrives in one piece.
        var unsent: Data = head.bytes
        var interruptions: ArraySlice = transmission.interruptions.sorted { $0.offset < $1.offset }[...]
        var offset: Int64 = 0
        var chunks: FerryBody.AsyncIterator = (head.hasBody ? body : .empty).makeAsyncIterator()
        var rest = Data()
        if case .provider = body.storage { try await flush(&unsent) }
        while true {
            while let next = interruptions.first, next.offset == offset {
                interruptions.removeFirst()
                try await flush(&unsent)
                try await play(next.steps)
            }
            if rest.isEmpty {
                guard let chunk = try await chunks.next() else { break }
                rest = chunk
            }
            if let drip = transmission.drip {
                try await flush(&unsent)
                try await play([.delay(drip.interval)])
            }
            let room = Int(clamping: (interruptions.first?.offset ?? .max) - offset)
            let piece: Data = rest.prefix(min(room, transmission.drip?.bytes ?? 256 << 10))
            rest = rest.dropFirst(piece.count)
            offset = offset + Int64(piece.count)
            let framed: Data = head.isChunked ? Self.chunk(piece) : piece
            if unsent.isEmpty { unsent = framed } else { unsent.append(framed) }
            try await flush(&unsent)
        }
        if head.isChunked { unsent.append(Self.chunk(Data(), trailers: transmission.head?.trailers ?? [:])) }
        try await flush(&unsent)
        if head.closes { try await play([.close]) }
    }

    private func flush(_ bytes: inout Data) async throws {
        if !bytes.isEmpty { try await socket.write(bytes) }
        bytes = Data()
    }

    private static func chunk(_ data: Data, trailers: FerryHeaders = [:]) -> Data {
        var encoder = HTTP1Encoder()
        encoder.writeChunkSize(data.count)
        data.withUnsafeBytes { encoder.write($0) }
        encoder.writeFields(trailers)
        encoder.endLine()
        return Data(encoder.bytes)
    }
}
