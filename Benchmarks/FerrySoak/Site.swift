import Ferry
import FoundationEssentials

/// What the servers serve, and where. Benchmarks/Soak/servers.py sets it up.
struct Site: Sendable {
    static let address: String = "10.77.0.2"
    /// HTTP/1.1, HTTP/1.1 with TLS, and HTTP/2 with TLS.
    static let nginx: [String] = ["http://\(address):80", "https://soak.test:443", "https://\(address):8443"]
    /// The same three, from the server that makes faults.
    static let faulty: [String] = ["http://soak.test:81", "https://\(address):444", "https://soak.test:8444"]

    static let smallFiles: Range<Int> = 0..<200
    static let mediumFiles: Range<Int> = 200..<220
    static let largeFiles: Range<Int> = 220..<222

    let folder: URL
    private let contents: [Data]

    init(folder: String) throws {
        let folder = URL(filePath: folder)
        self.folder = folder
        contents = try (0..<Self.largeFiles.upperBound).map {
            try Data(contentsOf: folder.appending(path: "originals/\($0)"), options: .alwaysMapped)
        }
    }

    var roots: URL { folder.appending(path: "certificate.pem") }

    func original(_ file: Int) -> URL { folder.appending(path: "originals/\(file)") }

    func content(_ file: Int) -> Data { contents[file] }

    func check(_ body: Data, is file: Int) throws {
        guard body == contents[file] else { throw Violation("bodies", "\(body.count) bytes are not file \(file)") }
    }

    func check(fileAt url: URL, is file: Int) throws {
        // Foundation leaks 4 KiB for each empty file that it reads.
        let isEmpty: Bool = try FileManager.default.attributesOfItem(atPath: url.path)[.size] as? UInt == 0
        try check(isEmpty ? Data() : try Data(contentsOf: url, options: .alwaysMapped), is: file)
    }

    static func request(_ text: String) throws -> FerryRequest {
        guard let url = URL(string: text) else { throw Violation("usage", "\(text) is no URL") }
        return FerryRequest(url: url)
    }
}
