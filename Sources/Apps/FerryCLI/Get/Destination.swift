import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let output = Flag(
        "output", "o", value: .file, help: "Write to FILE, which is replaced only when complete. Give one for each URL")
    static let remoteName = Flag(
        "remote-name", "O", help: "Like -o, with the name at the end of the URL, numbered if URLs share it")
    static let remoteNameAll = Flag("remote-name-all", help: "Use -O for every URL that has no -o")
    static let remoteHeaderName = Flag(
        "remote-header-name", "J", help: "Let -O use the name in Content-Disposition, without overwriting a file")
    static let remoteTime = Flag("remote-time", "R", help: "Set the file's time from Last-Modified")
    static let clobber = Flag(
        "clobber", help: "Overwrite a file that the server names. With --no-clobber, -o and -O save as NAME.1")
    static let skipExisting = Flag("skip-existing", help: "Skip a URL whose file already exists")
    static let removeOnError = Flag("remove-on-error", help: "Remove a failed URL's file, even a recorded stream")
    static let outputDirectory = Flag("output-dir", value: .directory, help: "Save files in this folder")
    static let createDirectories = Flag("create-dirs", help: "Create missing output folders")
    static let include = Flag("include", "i", help: "Write the response headers before the body")
    static let showHeaders = Flag("show-headers", help: "The same as -i")
    static let dumpHeader = Flag(
        "dump-header", "D", value: .file, help: "Write response headers and trailers to FILE")
    static let buffer = Flag("no-buffer", "N", help: "No effect: output is never buffered")
}

/// Where the flags send one URL's content.
enum Destination {
    /// Standard output, because no flag names a destination.
    case unspecified
    case path(String)
    /// The name that `-O` gives; nil if the URL ends in none.
    case remoteName(String?)

    static let flags = FlagGroup(
        "Output",
        [
            .output, .remoteName, .remoteNameAll, .remoteHeaderName, .outputDirectory, .createDirectories,
            Flag.clobber.described(as: "Let -J overwrite a file. With --no-clobber, save as NAME.1 if NAME exists"),
            .skipExisting, .continueAt, .remoteTime, .removeOnError, .include, .showHeaders, .dumpHeader, .writeOut,
            .buffer,
        ])

    /// Pairs each `-o` and `-O` with a URL, in order. No two get the same file.
    static func list(for addresses: [String], _ arguments: Arguments) throws(Failure) -> [Destination] {
        let given: [Destination] = arguments.uses(of: .output, .remoteName).map { use in
            use.flag == .output ? .path(use.text) : use.isNegated ? .unspecified : .remoteName(nil)
        }
        if given.count > addresses.count { Console.shared.warn("There are more -o and -O flags than URLs") }
        let rest: Destination = arguments[.remoteNameAll] ? .remoteName(nil) : .unspecified
        let paths: [String] = given.prefix(addresses.count).compactMap { destination in
            if case .path(let path) = destination, path != "-" { arguments.outputPath(of: path) } else { nil }
        }
        var names = try RemoteNames(besides: paths, arguments)
        return addresses.enumerated().map { index, address in
            let destination: Destination = index < given.count ? given[index] : rest
            guard case .remoteName = destination, let url = try? URL(typed: address) else { return destination }
            return .remoteName(names.name(for: url, typedAs: address, at: index))
        }
    }

    /// The canonical paths of the files that `-o` flags name. Throws if one would replace another.
    @discardableResult
    static func distinctFiles(at paths: [String]) throws(Failure) -> Set<String> {
        var files: Set<String> = []
        // Descriptors, devices and pipes may be named twice, since they receive one body after another.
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

    /// The file's path with `--output-dir` before it. Nil for standard output, or while the name is not known.
    func path(_ arguments: Arguments) -> String? {
        switch self {
        case .unspecified, .path("-"), .remoteName(nil): nil
        case .path(let name), .remoteName(let name?): arguments.outputPath(of: name)
        }
    }

    /// Whether `-J` lets the server name it.
    func takesServersName(_ arguments: Arguments) -> Bool {
        if case .remoteName = self { arguments[.remoteHeaderName] } else { false }
    }

    func open(_ arguments: Arguments) throws -> Sink {
        if let path = path(arguments) {
            arguments.createFolders(for: path)
            return try Sink(path: arguments.unclobberedPath(path), replaces: !arguments.forbidsClobbering)
        }
        switch self {
        case .remoteName where !takesServersName(arguments): throw Failure.noRemoteName
        case .unspecified: return Sink(.standard, refusesBinary: Output.standard.isTerminal)
        case .path, .remoteName: return Sink(.standard)
        }
    }

    /// Whether `--skip-existing` applies to the file that the server names.
    func skips(_ response: FerryResponse<FerryBody>, _ arguments: Arguments) -> Bool {
        arguments[.skipExisting] && takesServersName(arguments)
            && fileStatus(at: arguments.outputPath(of: response.suggestedFilename)) != nil
    }

    /// Opens the file that `Content-Disposition` names, for `-J`. Nil if the name from the URL is kept.
    func open(namedBy response: FerryResponse<FerryBody>, _ arguments: Arguments) throws -> Sink? {
        guard takesServersName(arguments), response.status != 304 else { return nil }
        let disposition = ParameterizedValue(response.headers.values(for: "content-disposition").first ?? "")
        guard disposition["filename"] != nil || disposition["filename*"] != nil else {
            guard path(arguments) != nil else { throw Failure.noRemoteName }
            return nil
        }
        let path: String = arguments.unclobberedPath(arguments.outputPath(of: response.suggestedFilename))
        if let existing = fileStatus(at: path), !arguments[.clobber] || !existing.isRegular {
            throw Failure(
                "The server names the file \(path.quoted), which already exists",
                advice: arguments[.clobber] ? nil : "To replace it, add --clobber", status: .cannotWrite)
        }
        arguments.createFolders(for: path)
        return try Sink(path: path, replaces: arguments[.clobber])
    }
}

extension Arguments {
    /// A file's name with `--output-dir` before it, as it is reached from the working folder.
    func outputPath(of name: String) -> String {
        guard let folder = value(.outputDirectory), !name.hasPrefix("/") else { return name }
        return folder.hasSuffix("/") ? folder + name : "\(folder)/\(name)"
    }

    var includesHead: Bool { self[.include] || self[.showHeaders] || self[.head] }

    var forbidsClobbering: Bool { uses(of: .clobber).last?.isNegated == true }

    /// With `--no-clobber`, the first of `path`, `path.1`, `path.2` and so on that no file has, as in curl.
    func unclobberedPath(_ path: String) -> String {
        guard forbidsClobbering, !self[.skipExisting], fileStatus(at: path, followingLinks: true)?.isRegular == true
        else {
            return path
        }
        var copy: Int = 1
        while fileStatus(at: "\(path).\(copy)") != nil { copy += 1 }
        return "\(path).\(copy)"
    }

    /// Implements `--create-dirs`. If this fails, opening the file fails too and reports the reason.
    func createFolders(for path: String) {
        guard self[.createDirectories] else { return }
        let folder: URL = URL(typedPath: path).deletingLastPathComponent()
        try? FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    }
}
