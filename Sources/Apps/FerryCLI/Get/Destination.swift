import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let output: Flag = Flag(
        "output", "o", value: .file, help: "Write to FILE, which changes only once it is whole. Give one for each URL")
    static let remoteName: Flag = Flag(
        "remote-name", "O", help: "Like -o, with the name at the end of the URL, numbered if URLs share it")
    static let remoteNameAll: Flag = Flag("remote-name-all", help: "Use -O for every URL that has no -o")
    static let outputDirectory: Flag = Flag("output-dir", value: .directory, help: "Put the files here")
    static let createDirectories: Flag = Flag("create-dirs", help: "Make the folders that those files need")
    static let include: Flag = Flag("include", "i", help: "Write the response's head before its body")
    static let dumpHeader: Flag = Flag("dump-header", "D", value: .file, help: "Write the responses' heads to FILE")
    static let buffer: Flag = Flag("no-buffer", "N", help: "No effect: what comes is always written at once")
}

/// Where the flags send one URL's content.
enum Destination {
    /// Standard output, for want of a flag.
    case unspecified
    case path(String)
    case remoteName

    static let flags: FlagGroup = FlagGroup(
        "Output",
        [.output, .remoteName, .remoteNameAll, .outputDirectory, .createDirectories, .include, .dumpHeader, .buffer])

    /// Pairs each `-o` and `-O` with a URL, in order. No two get the same file.
    static func list(for addresses: [String], _ arguments: Arguments) throws(Failure) -> [Destination] {
        let given: [Destination] = arguments.uses(of: .output, .remoteName).map { use in
            use.flag == .output ? .path(use.text) : use.isNegated ? .unspecified : .remoteName
        }
        if given.count > addresses.count { Console.shared.warn("There are more -o and -O flags than URLs") }
        let rest: Destination = arguments[.remoteNameAll] ? .remoteName : .unspecified
        let paths: [String] = given.prefix(addresses.count).compactMap { destination in
            if case .path(let path) = destination, path != "-" { arguments.outputPath(of: path) } else { nil }
        }
        var taken: Set<String> = try distinctFiles(at: paths)
        let folder: String = arguments.outputPath(of: "")
        var nextCopies: [String: Int] = [:]
        return addresses.enumerated().map { index, address in
            let destination: Destination = index < given.count ? given[index] : rest
            guard case .remoteName = destination, let name = try? name(in: URL(typed: address)) else {
                return destination
            }
            var copy: Int = nextCopies[name] ?? 0
            while !taken.insert(URL(typedPath: folder + FileName.numbered(name, copy)).canonicalPath).inserted {
                copy += 1
            }
            nextCopies[name] = copy + 1
            guard copy > 0 else { return destination }
            let numbered: String = FileName.numbered(name, copy)
            Console.shared.warn("URL \(index + 1) is saved as \(numbered.quoted), since another has its name")
            return .path(numbered)
        }
    }

    /// The canonical paths of the files that `-o` flags name. Throws if one would replace another.
    @discardableResult
    static func distinctFiles(at paths: [String]) throws(Failure) -> Set<String> {
        var files: Set<String> = []
        // A descriptor, a device or a pipe takes one body after another.
        for path in paths
        where !["/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"].contains(where: path.hasPrefix) {
            var status = stat()
            guard stat(path, &status) != 0 || status.st_mode & S_IFMT == S_IFREG else { continue }
            guard files.insert(URL(typedPath: path).canonicalPath).inserted else {
                throw .usage(
                    "Two -o flags name the same file, \(path.quoted)", advice: "To drop a body, use -o /dev/null")
            }
        }
        return files
    }

    func open(for url: URL, _ arguments: Arguments) throws -> Sink {
        let path: String
        switch self {
        case .unspecified: return Sink(.standard, refusesBinary: Output.standard.isTerminal)
        case .path("-"): return Sink(.standard)
        case .path(let given): path = arguments.outputPath(of: given)
        case .remoteName: path = arguments.outputPath(of: try Self.name(in: url))
        }
        if arguments[.createDirectories] {
            // If this fails, so does opening the file, with the reason.
            let folder: URL = URL(typedPath: path).deletingLastPathComponent()
            try? FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        }
        return try Sink(path: path)
    }

    /// As in curl, the name stays percent-encoded, and the server has no say in it.
    private static func name(in url: URL) throws(Failure) -> String {
        let name: Substring? = url.path(percentEncoded: true).split(separator: "/", omittingEmptySubsequences: false)
            .last
        guard let name, !["", ".", ".."].contains(name) else {
            throw Failure("The URL ends in no file name for -O", advice: "Give one with -o", status: .cannotWrite)
        }
        return String(name)
    }
}

extension Arguments {
    /// A file's name with `--output-dir` before it, as it is reached from the working folder.
    func outputPath(of name: String) -> String {
        guard let folder = value(.outputDirectory), !name.hasPrefix("/") else { return name }
        return folder.hasSuffix("/") ? folder + name : "\(folder)/\(name)"
    }
}
