import Ferry
import FoundationEssentials

extension Flag {
    static let inputFile: Flag = Flag(
        "input-file", value: .file, help: "Read URLs from FILE or -, one a line; '#' starts a comment")
    static let parallelMax: Flag = Flag("parallel-max", value: .text("N"), help: "Work on N files at once (16)")
    static let parallel: Flag = Flag("parallel", "Z", help: "No effect: several URLs are always loaded at once")
}

/// One URL of `ferry download`, and where it goes.
struct DownloadItem: Hashable, Sendable {
    struct List: Sendable {
        var items: [DownloadItem] = []
        /// Such a URL has been reported, and left out.
        var hasBadURL: Bool = false
    }

    static let flags: FlagGroup = FlagGroup(
        "URLs and files",
        [
            .url, .inputFile, .output, .outputDirectory, .createDirectories,
            Flag.remoteName.described(as: "Let the server name this URL's file, as it does without -o"), .parallelMax,
            .parallel, .failEarly, Flag.fail.described(as: "No effect: an error page is never saved"),
        ])

    let url: URL
    /// The file, or the folder in which the server names it.
    let path: String
    let isFolder: Bool

    /// The URLs of the command line and then those of the lists, paired in order with each `-o`. A repeat is left out.
    static func list(_ arguments: Arguments) async throws -> List {
        var addresses: [() throws -> URL] = arguments.addresses.map { text in { try URL(typed: text) } }
        for path in arguments.values(.inputFile) {
            let source: Source = Source(path: path)
            addresses += URLList.lines(in: try await source.textData(upTo: URLList.maximumBytes)).map { line in
                { try line.url(in: source.name) }
            }
        }
        let outputs: [String?] = try outputs(arguments, for: addresses.count)

        var (list, seen): (List, Set<DownloadItem>) = (List(), [])
        for (index, address) in addresses.enumerated() {
            let output: String? = index < outputs.count ? outputs[index] : nil
            do {
                let whole: URL = try address()
                let item: DownloadItem = DownloadItem(
                    url: whole.fragment() == nil
                        ? whole : try URL(typed: String(whole.absoluteString.prefix { $0 != "#" })),
                    path: output ?? arguments.value(.outputDirectory) ?? ".", isFolder: output == nil)
                if seen.insert(item).inserted { list.items.append(item) }
            } catch {
                if arguments[.failEarly] { throw error }
                Failure(error).report()
                list.hasBadURL = true
            }
        }
        return list
    }

    /// Makes the folders that are asked for, and throws `fileExists` for a file that is not to be replaced.
    func prepareDestination(_ arguments: Arguments) throws -> URL {
        let destination: URL = URL(typedPath: path)
        if arguments[.createDirectories] {
            // If this fails, so does the download, with the reason.
            let folder: URL = isFolder ? destination : destination.deletingLastPathComponent()
            try? FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        }
        if !isFolder, !arguments.replacesOutputFiles, FileManager.default.fileExists(atPath: path) {
            throw FerryError(.fileExists, "\(path.quoted) already exists")
        }
        return destination
    }

    private static func outputs(_ arguments: Arguments, for count: Int) throws(Failure) -> [String?] {
        guard count > 0 || arguments[.inputFile] else {
            throw .usage("No URL was given", advice: "See 'ferry download --help'")
        }
        if count == 0 { Console.shared.warn("The list holds no URL") }
        guard count <= 1 || !arguments[.sha256] else {
            throw .usage("--sha256 is for one URL, and \(count) were given", advice: "Download each by itself")
        }
        guard Set(arguments.values(.output)).isDisjoint(with: ["-", "/dev/stdout", "/dev/fd/1"]) else {
            throw .usage("A download goes to a file", advice: "For standard output, use 'ferry get'")
        }
        let outputs: [String?] = arguments.uses(of: .output, .remoteName).map { use in
            use.flag == .output ? arguments.outputPath(of: use.text) : nil
        }
        try Destination.distinctFiles(at: outputs.compactMap { $0 })
        if outputs.count > count { Console.shared.warn("There are more -o and -O flags than URLs") }
        return outputs
    }
}
