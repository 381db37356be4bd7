import FerryCore
import FerryPlatform

/// Loads `file:` URLs (RFC 8089), read-only.
///
/// ```swift
/// configuration.schemes["file"] = FerryFileTransport()
/// ```
///
/// It is not registered by default, since anyone who supplies a URL could otherwise read the program's files.
///
/// The response is a 200 with `Content-Length`, and a `Content-Type` guessed from the name. The file is streamed off
/// the caller's thread. Symbolic links are followed. The query, the fragment and `Range` are ignored. Loading fails
/// with:
///
/// - `cannotReadFile` if the file is missing or unreadable. The same goes for a folder, device, pipe or socket, which
///   could hang or never end.
/// - `invalidURL` for a host other than `localhost`, as in `file://tmp/a`.
/// - `invalidRequest` for a method other than GET or HEAD.
/// - `bodyLengthMismatch` if the file shrinks while it is read.
public struct FerryFileTransport: FerryTransport {
    /// Makes the transport.
    public init() {}

    /// Answers a GET or HEAD with the file.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        guard request.method == .get || request.method == .head else {
            throw FerryError(.invalidRequest, "A file URL takes GET or HEAD, not \(request.method.rawValue.quoted)")
        }
        let path: String = try request.url.filePath(or: .invalidURL)
        let (file, length): (OpenFile, Int64?) = try await BlockingPool.disk.runAbandonably(for: request.load) {
            let file: OpenFile = try Self.openRegularFile(at: path)
            return (file, try file.knownLength())
        }
        var headers: FerryHeaders = ["Content-Type": MediaTypes.guess(forFileName: request.url.lastPathComponent)]
        headers["Content-Length"] = length.map(String.init)
        let body: FerryBody =
            request.method == .head ? .empty : length.map { .region(0..<$0, of: file) } ?? .file(request.url)
        return FerryResponse(status: 200, headers: headers, body: body, request: request)
    }

    /// A pipe could hold a thread for ever, and merely opening a device can act on it.
    private static func openRegularFile(at path: String) throws(FerryError) -> OpenFile {
        guard let status = fileStatus(at: path, followingLinks: true) else {
            throw .file(.cannotReadFile, "open", path)
        }
        guard status.isRegular else {
            let kind: String = status.isFolder ? "a folder" : "a device, pipe or socket"
            throw FerryError(.cannotReadFile, "Cannot load \(path.quoted): it is \(kind), not a file")
        }
        return try OpenFile(reading: path)
    }
}
