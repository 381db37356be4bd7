import FerryCore
import FerryPlatform

/// A range of the file as a request body. Once the server has created an upload, reading fails if the file has changed,
/// so an upload that mixes two versions never completes.
final class UploadBody: BodyProvider {
    private final class Reader: BodyReader {
        private let body: UploadBody
        private let file: UploadFile
        private var chunks: FerryBody.AsyncIterator
        private var position: Int64

        init(_ body: UploadBody, file: UploadFile) {
            self.body = body
            self.file = file
            chunks = FerryBody.region(body.range, of: file.handle).makeAsyncIterator()
            position = body.range.lowerBound
        }

        func read() async throws -> Data? {
            let chunk: Data?
            do {
                chunk = try await chunks.next()
            } catch let error as FerryError {
                // A file that has shrunk has changed.
                try await check()
                throw error
            }
            guard let chunk else { return nil }
            try await check()
            position += Int64(chunk.count)
            if position == file.length { try await body.state.willSendLastByte(in: body.request) }
            return chunk
        }

        private func check() async throws {
            guard body.state.resumeData != nil else { return }
            try body.state.limits.check(file.length)
            try await file.checkUnchanged()
        }
    }

    /// Weak, since a response keeps its request's body, and must not keep the file open.
    private weak let file: UploadFile?
    private weak let load: LoadControl?
    private let url: URL
    private let range: Range<Int64>
    private let isWhole: Bool
    private let state: UploadState
    private let request: UploadState.RequestID

    private init(
        _ range: Range<Int64>, of file: UploadFile, state: UploadState, in request: UploadState.RequestID,
        for load: LoadControl
    ) {
        self.load = load
        self.file = file
        self.range = range
        self.state = state
        self.request = request
        url = file.url
        isWhole = range == 0..<file.length
    }

    static func make(
        _ range: Range<Int64>, of file: UploadFile, state: UploadState, in request: UploadState.RequestID,
        for load: LoadControl
    ) -> FerryBody {
        FerryBody(
            provider: UploadBody(range, of: file, state: state, in: request, for: load),
            length: range.upperBound - range.lowerBound)
    }

    var isReplayable: Bool { true }
    var fileURL: URL? { isWhole ? url : nil }

    /// When an ordinary request is resent, for example after a redirect, it carries the file's current content.
    func prepare() async throws -> FerryBody? {
        guard isWhole, state.resumeData == nil, let file else { return nil }
        do { try await file.checkUnchanged() } catch let error as FerryError where error.code == .fileChanged {
            // Ignore any offer to resume, because it would be for a different version than the recorded one.
            state.beginRequest()
            let present: FerryBody = try await FerryBody.file(url).prepared()
            load?.noteUploaded(0, of: present.length ?? 0)
            return present
        }
        return nil
    }

    func open() async throws -> any BodyReader {
        if let file { return Reader(self, file: file) }
        return PlainReader(chunks: FerryBody.file(url, range: range).makeAsyncIterator())
    }
}

/// Reads the body of a request that has outlived its upload.
private final class PlainReader: BodyReader {
    private var chunks: FerryBody.AsyncIterator

    init(chunks: FerryBody.AsyncIterator) { self.chunks = chunks }

    func read() async throws -> Data? { try await chunks.next() }
}
