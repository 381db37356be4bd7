import FerryPlatform
import Synchronization

/// Where the bytes of a body that is not in memory come from.
package protocol BodyProvider: AnyObject, Sendable {
    var isReplayable: Bool { get }

    /// Whether a read fails by itself when the load is interrupted.
    var observesLoad: Bool { get }
    /// The file, if the body is the whole of one.
    var fileURL: URL? { get }

    func open() async throws -> any BodyReader

    /// A replacement body whose length is known, or nil if there is nothing to prepare.
    func prepare() async throws -> FerryBody?

    /// Releases the body's resources, such as its connection, without waiting for deinitialization.
    func abandon()
}

extension BodyProvider {
    package var observesLoad: Bool { false }
    package var fileURL: URL? { nil }
    package func prepare() async throws -> FerryBody? { nil }
    package func abandon() {}
}

/// One reading of a body, by one task at a time.
package protocol BodyReader: AnyObject {
    /// The next chunk, which may be empty, or nil at the end.
    func read() async throws -> Data?

    /// As `read()`, but free to leave the bytes in the kernel. They must be taken before the next call.
    func readPiece() async throws -> BodyPiece?
}

extension BodyReader {
    package func readPiece() async throws -> BodyPiece? { try await read().map(BodyPiece.data) }
}

/// A body that `open` starts afresh for each reading.
package final class RestartableBody: BodyProvider {
    private let start: @Sendable () async throws -> any BodyReader

    package init(open: @escaping @Sendable () async throws -> any BodyReader) { start = open }

    package var isReplayable: Bool { true }

    package func open() async throws -> any BodyReader { try await start() }
}

/// A body that can be opened once.
package final class OneShotBody: BodyProvider {
    private let start: Mutex<(@Sendable () -> any BodyReader)?>

    package init(open: @escaping @Sendable () -> any BodyReader) { start = Mutex(open) }

    package var isReplayable: Bool { false }

    package func open() async throws -> any BodyReader {
        guard let start = start.withLock({ $0.take() }) else { throw FerryError.bodyAlreadyRead }
        return start()
    }

    package func prepare() async throws -> FerryBody? {
        if start.withLock({ $0 == nil }) { throw FerryError.bodyAlreadyRead }
        return nil
    }

    package func abandon() { _ = start.withLock { $0.take() } }
}

/// A body made by reading another, such as its decompressed form.
package final class DerivedBody: BodyProvider {
    private let source: FerryBody
    private let makeReader: @Sendable (FerryBody.AsyncIterator) throws -> any BodyReader

    package init(
        of source: FerryBody, makeReader: @escaping @Sendable (FerryBody.AsyncIterator) throws -> any BodyReader
    ) {
        self.source = source
        self.makeReader = makeReader
    }

    package var isReplayable: Bool { source.isReplayable }
    package var observesLoad: Bool { source.observesLoad }

    package func open() async throws -> any BodyReader { try makeReader(source.makeAsyncIterator()) }
    package func abandon() { source.abandon() }
}

extension FerryBody {
    package var observesLoad: Bool {
        guard case .provider(let provider) = storage else { return true }
        return provider.observesLoad
    }
}

extension FerryError {
    package static var bodyAlreadyRead: FerryError {
        FerryError(
            .bodyAlreadyRead,
            "The body is a stream that has already been read; to resend it, use .data, .file or .restartable")
    }
}
