import FerryCore
import FoundationEssentials

extension FerryTransportCheck {
    /// Bodies stream both ways, and a cancelled task ends them.
    static var streams: [FerryTransportCheck] {
        [
            FerryTransportCheck("readsBodiesInEveryFraming") { trial in
                let expected: Data = try await FerryBody.generated(1 << 20).collect(upTo: .max)
                for framing in [FerryFaultyServer.Framing.automatic, .chunked, .untilClose] {
                    trial.server.on("/", .reply(body: .generated(1 << 20), framing: framing))
                    try trial.expect("the body", try await trial.load(trial.request()).body, is: expected)
                }
            },
            FerryTransportCheck("sendsBodiesOfEveryKind") { trial in
                let source: FerryBody = .generated(300_000)
                let expected: Data = try await source.collect(upTo: .max)
                for body in [FerryBody.data(expected), source, .stream(source)] {
                    try await trial.load(trial.request(method: .post, body: body))
                    try trial.expect("the body that the server got", trial.server.requests.last?.body, is: expected)
                }
            },
            FerryTransportCheck("streamsTheResponse") { trial in
                let gate = FerryFaultyServer.Gate()
                trial.server.on("/", .reply(body: .generated(8192)).after(bytes: 4096, .wait(for: gate)))
                var length: Int = 0
                for try await chunk in try await trial.transport.send(trial.request()).body {
                    length += chunk.count
                    gate.open()
                }
                try trial.expect("the length of the body", length, is: 8192)
            },
            FerryTransportCheck("endsWhenCancelledBeforeTheHead") { trial in
                trial.server.on("/", .stall)
                let task: Task<Void, any Error> = Task { try await trial.load(trial.request()) }
                defer { task.cancel() }
                try await trial.server.request(1)
                try await trial.expectCancellation(of: task)
            },
            FerryTransportCheck("endsWhenCancelledInTheBody") { trial in
                trial.server.on("/", .reply(body: .generated(8192)).after(bytes: 4096, .stall))
                let firstChunk = Promise<Void>()
                let task: Task<Void, any Error> = Task {
                    defer { firstChunk.settle(.success(())) }
                    for try await _ in try await trial.transport.send(trial.request()).body {
                        firstChunk.settle(.success(()))
                    }
                }
                defer { task.cancel() }
                try await firstChunk.value()
                try await trial.expectCancellation(of: task)
            },
            FerryTransportCheck("closesTheConnectionOfADroppedBody") { trial in
                trial.server.on("/", .reply(body: .endless))
                for try await _ in try await trial.transport.send(trial.request()).body { break }
                try trial.expect("the count of requests", trial.server.requests.count, is: 1)
                try await trial.server.wait { $0.openConnectionCount == 0 }
            },
        ]
    }
}
