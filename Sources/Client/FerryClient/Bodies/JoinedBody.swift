import FerryCore
import FerryPlatform

extension FerryBody {
    /// The bodies one after another. Small neighbours in memory become one chunk, and so one write.
    static func joining(_ bodies: [FerryBody]) -> FerryBody {
        var pieces: [FerryBody] = []
        var gathered = Data()
        var length: Int64? = 0
        for body in bodies {
            length = sum(length, body.length)
            if case .data(let data) = body.storage, data.count <= 64 << 10 {
                gathered.append(data)
                continue
            }
            if !gathered.isEmpty { pieces.append(.data(gathered)) }
            gathered = Data()
            pieces.append(body)
        }
        guard !pieces.isEmpty else { return .data(gathered) }
        return FerryBody(provider: JoinedBody(pieces + [.data(gathered)]), length: length)
    }

    /// Nil if either is unknown or absurd. Reading then finds the piece that is not as long as it claims.
    private static func sum(_ total: Int64?, _ length: Int64?) -> Int64? {
        guard let total, let length, length >= 0, length <= .max - total else { return nil }
        return total + length
    }
}

private final class JoinedBody: BodyProvider {
    /// Files beyond these are measured, closed and opened again in their turn, so descriptors never run out.
    private static let maximumOpenFiles: Int = 32

    private let pieces: [FerryBody]

    init(_ pieces: [FerryBody]) { self.pieces = pieces }

    var isReplayable: Bool { pieces.allSatisfy(\.isReplayable) }

    func open() async throws -> any BodyReader { JoinedReader(pieces) }

    func prepare() async throws -> FerryBody? {
        var prepared: [FerryBody] = []
        var openFiles: Int = 0
        for piece in pieces {
            var ready: FerryBody = try await piece.prepared()
            if piece.length == nil, let length = ready.length {
                openFiles += 1
                if openFiles > Self.maximumOpenFiles, piece.isReplayable {
                    ready = .restartable(length: length) { piece }
                }
            }
            prepared.append(ready)
        }
        return .joining(prepared)
    }
}

private final class JoinedReader: BodyReader {
    private var rest: ArraySlice<FerryBody>
    private var current: FerryBody.AsyncIterator = FerryBody.empty.makeAsyncIterator()

    init(_ pieces: [FerryBody]) { rest = pieces[...] }

    func read() async throws -> Data? {
        while true {
            if let chunk = try await current.next() { return chunk }
            guard let piece = rest.popFirst() else { return nil }
            current = piece.makeAsyncIterator()
        }
    }
}
