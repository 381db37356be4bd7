import ChatCaveWeb
import FerryCore
import FerryServer
import FoundationEssentials

extension API {
    private static let webFiles: [String: (body: FerryBody, headers: FerryHeaders)] = WebFile.all.mapValues { file in
        let headers: FerryHeaders = [
            // Browsers must revalidate every time, so that they never mix files from two versions.
            "Cache-Control": "no-cache", "ETag": "\"\(Sodium.hash(file.bytes).prefix(24))\"",
            "Content-Security-Policy": WebFile.contentSecurityPolicy, "X-Content-Type-Options": "nosniff",
            "X-Frame-Options": "DENY", "Referrer-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
        ]
        return (.data(Data(file.bytes), mediaType: file.contentType), headers)
    }

    func webApp(for request: ServerRequest) throws(Problem) -> ServerResponse {
        guard let file = Self.webFiles[request.path] else { throw Problem(404, "There is nothing at this path") }
        guard request.method == .get || request.method == .head else { throw Problem(allowing: [.get, .head]) }
        // A proxy that compresses the file makes its ETag weak.
        let isUnchanged: Bool = request.headers.tokens(in: "if-none-match").contains {
            $0 == "*" || String($0.dropFirst($0.hasPrefix("w/") ? 2 : 0)) == file.headers["etag"]
        }
        return ServerResponse(status: isUnchanged ? 304 : 200, headers: file.headers, body: file.body)
    }
}
