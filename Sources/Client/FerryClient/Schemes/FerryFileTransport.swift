import FerryCore
import FerryPlatform

/// Loads `file:` URLs (RFC 8089). It only reads, and only regular files.
///
/// ```swift
/// configuration.schemes["file"] = FerryFileTransport()
/// ```
///
/// Sessions lack it by default, since whoever supplies a URL could otherwise read the program's files.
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
