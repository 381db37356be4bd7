import Foundation

extension URL {
    /// The address of a test server. `path` may carry a query, and gains a leading slash if it has none.
    package static func loopback(scheme: String = "http", host: String = "127.0.0.1", port: Int, path: String) -> URL {
        let text = "\(scheme)://\(host):\(port)\(path.hasPrefix("/") ? "" : "/")\(path)"
        guard let url = URL(string: text) else { preconditionFailure("the test wrote a bad URL: \(text)") }
        return url
    }
}
