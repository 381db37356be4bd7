import Foundation

/// A fresh directory, removed when this object is released or the test process ends.
package final class TemporaryDirectory: Sendable {
    package let url: URL

    package var path: String { url.path }

    package init() throws {
        // A short name leaves room for Unix sockets, whose paths hold 107 bytes.
        var template = Array("\(try Janitor.shared.get().directory)/XXXXXX".utf8CString)
        guard mkdtemp(&template) != nil else { throw FixtureError("mkdtemp failed with errno \(errno)") }
        let path = String(decoding: template.dropLast().map(UInt8.init(bitPattern:)), as: UTF8.self)
        url = URL(fileURLWithPath: path, isDirectory: true)
    }

    deinit { try? FileManager.default.removeItem(at: url) }

    /// The location of `name`, which need not exist.
    package func file(_ name: String) -> URL { url.appendingPathComponent(name) }

    /// Writes a file, making any directories in its name.
    @discardableResult
    package func write(_ name: String, _ contents: Data) throws -> URL {
        let file = file(name)
        try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try contents.write(to: file, options: .atomic)
        return file
    }

    @discardableResult
    package func write(_ name: String, _ text: String) throws -> URL { try write(name, Data(text.utf8)) }

    package func read(_ name: String) throws -> Data { try Data(contentsOf: file(name)) }

    /// The names directly inside, hidden ones included, sorted.
    package func names() throws -> [String] { try FileManager.default.contentsOfDirectory(atPath: path).sorted() }
}
