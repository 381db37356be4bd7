import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let parallelMax = Flag("parallel-max", value: .text("N"), help: "Download N files at once (16)")
}

/// One URL of `ferry download`, and where it goes.
struct DownloadItem: Sendable {
    struct List: Sendable {
        var items: [DownloadItem] = []
        /// The status for a URL that has been reported and left out.
        var failure: Failure.Status?
    }

    static let flags = FlagGroup(
        "URLs and files",
        [
            .url, .inputFile, .output, .outputDirectory, .createDirectories,
            .remoteName, .remoteNameAll,
            Flag.remoteHeaderName.described(as: "With -O, let the server name the file, as it does without -o and -O"),
            .parallelMax,
            .parallel, .failEarly,
            Flag.fail.described(as: "Do not show the body of a 4xx or 5xx, which is never saved"),
        ])

    let url: URL
    /// The file, or the folder in which the server names it.
    let path: String
    let isFolder: Bool
    /// Whether the path is printed, because the command line does not give it.
    let printsPath: Bool
    /// A file that has the name at the end of the URL, and that `-C -` may be able to continue.
    private var candidate: String?

    /// The URLs of the command line and then those of the lists, paired in order with each `-o`. A repeat is left out.
    static func list(_ arguments: Arguments) async throws -> List {
        var addresses: [(text: String, url: () throws -> URL)] = arguments.addresses.map { text in
            (text, { try URL(typed: text) })
        }
        for path in arguments.values(.inputFile) {
            let source = Source(path: path)
            let lines: [URLList.Line] = URLList.lines(in: try await source.textData(upTo: URLList.maximumBytes))
            if let delimiter = lines.first?.doubtfulDelimiter {
                Console.shared.warn(
                    "Each '\(delimiter)' in \(source.name.quoted) is read as part of a URL. If the list has columns, "
                        + "add the first line sep=\(delimiter)")
            }
            addresses += lines.map { line in
                (line.text, { try line.url(in: source.name) })
            }
        }
        let outputs: [Destination] = try outputs(arguments, for: addresses.count)
        let rest: Destination = arguments[.remoteNameAll] ? .remoteName(nil) : .unspecified
        var names = try RemoteNames(besides: outputs.compactMap { $0.path(arguments) }, arguments)
        var list = List()
        var seen: Set<[String?]> = []
        for (index, address) in addresses.enumerated() {
            let output: Destination = index < outputs.count ? outputs[index] : rest
            do {
                let whole: URL = try address.url()
                let url: URL =
                    whole.fragment() == nil ? whole : try URL(typed: String(whole.spelling.prefix { $0 != "#" }))
                guard seen.insert([url.spelling, output.path(arguments)]).inserted else { continue }
                list.items.append(
                    try item(for: url, typedAs: address.text, at: index, to: output, names: &names, arguments))
            } catch {
                if arguments[.failEarly] { throw error }
                let failure = Failure(error)
                failure.report()
                list.failure = failure.status
            }
        }
        return list
    }

    private static func item(
        for url: URL, typedAs address: String, at index: Int, to output: Destination, names: inout RemoteNames,
        _ arguments: Arguments
    ) throws(Failure) -> DownloadItem {
        var path: String? = output.path(arguments)
        if case .remoteName = output, !arguments[.remoteHeaderName] {
            guard let name = names.name(for: url, typedAs: address, at: index) else { throw .noRemoteName }
            path = arguments.outputPath(of: name)
        }
        if let path {
            return DownloadItem(url: url, path: arguments.unclobberedPath(path), isFolder: false, printsPath: false)
        }

        var item = DownloadItem(
            url: url, path: arguments.value(.outputDirectory) ?? ".", isFolder: true, printsPath: true)
        // A file to continue has to be found before the server has named it.
        let name: String = FileName.suggested(disposition: nil, url: url)
        if arguments[.continueAt], fileStatus(at: arguments.outputPath(of: name))?.isRegular == true, names.claim(name)
        {
            item.candidate = arguments.outputPath(of: name)
        }
        return item
    }

    /// Returns an item that resumes the candidate file, if that file is a prefix of the server's. The user did not name
    /// the file, so one with other content must not be replaced.
    func continuation(for request: FerryRequest, in session: FerrySession, hasDigest: Bool) async throws
        -> DownloadItem?
    {
        guard let candidate, let prefix = try ExistingPrefix(at: candidate),
            try await prefix.isStart(of: request, in: session, hasDigest: hasDigest)
        else { return nil }
        return DownloadItem(url: url, path: candidate, isFolder: false, printsPath: true)
    }

    /// Makes the folders that are asked for, and throws `fileExists` for a file that is not to be replaced.
    func prepareDestination(_ arguments: Arguments) throws -> URL {
        let destination = URL(typedPath: path)
        if arguments[.createDirectories] {
            // If this fails, the download fails too and reports the reason.
            let folder: URL = isFolder ? destination : destination.deletingLastPathComponent()
            try? FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        }
        if !isFolder, !arguments.replacesOutputFiles, FileManager.default.fileExists(atPath: path) {
            throw FerryError(.fileExists, "\(path.quoted) already exists")
        }
        return destination
    }

    private static func outputs(_ arguments: Arguments, for count: Int) throws(Failure) -> [Destination] {
        guard count > 0 || arguments[.inputFile] else {
            throw .usage("No URL was given", advice: "See 'ferry download --help'")
        }
        if count == 0 { Console.shared.warn("The list holds no URL") }
        guard count <= 1 || !arguments[.sha256] else {
            throw .usage(
                "--sha256 is for one URL, and \(count) were given", advice: "Run the command once for each URL")
        }
        guard Set(arguments.values(.output)).isDisjoint(with: ["-", "/dev/stdout", "/dev/fd/1"]) else {
            throw .usage("A download goes to a file", advice: "For standard output, use 'ferry get'")
        }
        let outputs: [Destination] = arguments.uses(of: .output, .remoteName).map { use in
            use.flag == .output ? .path(use.text) : use.isNegated ? .unspecified : .remoteName(nil)
        }
        if outputs.count > count { Console.shared.warn("There are more -o and -O flags than URLs") }
        return outputs
    }
}
