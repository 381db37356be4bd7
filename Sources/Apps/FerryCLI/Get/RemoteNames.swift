import Ferry
import FoundationEssentials

/// Gives URLs the names that `-O` saves them under, so that no two get the same file.
struct RemoteNames {
    private let folder: String
    private var taken: Set<String>
    private var nextCopies: [String: Int] = [:]

    /// - Parameter paths: Those that `-o` flags name.
    init(besides paths: [String], _ arguments: Arguments) throws(Failure) {
        folder = arguments.outputPath(of: "")
        taken = try Destination.distinctFiles(at: paths)
    }

    /// Nil if the URL's path does not end in a name. As in curl, the name is neither escaped nor unescaped, and the
    /// server cannot change it.
    mutating func name(for url: URL, typedAs address: String, at index: Int) -> String? {
        guard let escaped = Self.lastSegment(of: url.path(percentEncoded: true)), !["", ".", ".."].contains(escaped)
        else { return nil }
        let name: String = Self.lastSegment(of: address).flatMap { $0.printable == $0 ? $0 : nil } ?? escaped
        var copy: Int = nextCopies[name] ?? 0
        while !claim(FileName.numbered(name, copy)) { copy += 1 }
        nextCopies[name] = copy + 1
        let numbered: String = FileName.numbered(name, copy)
        if copy > 0 {
            Console.shared.warn("URL \(index + 1) is saved as \(numbered.quoted), since another has its name")
        }
        return numbered
    }

    private static func lastSegment(of text: String) -> String? {
        let path: Substring.UTF8View = text.utf8.prefix { !"?#".utf8.contains($0) }
        return path.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false).last
            .map { String(decoding: $0, as: UTF8.self) }
    }

    /// Returns false if another URL has the name.
    mutating func claim(_ name: String) -> Bool { taken.insert(URL(typedPath: folder + name).canonicalPath).inserted }
}

extension Failure {
    static var noRemoteName: Failure {
        Failure("The URL ends in no file name for -O", advice: "Give one with -o", status: .cannotWrite)
    }
}
