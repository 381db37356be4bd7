import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let writeOut = Flag(
        "write-out", "w", value: .text("FORMAT"),
        help: #"After each URL, print this with curl's variables, as in '%{http_code}\n'. @FILE reads it"#)
}

/// The format of `--write-out`.
struct WriteOut: Sendable {
    private enum Piece {
        case text(String)
        case variable(String)
        case header(String)
        case file(String)
    }

    private var pieces: [Piece] = []
    private let verifiesServer: Bool

    /// Nil without the flag.
    init?(_ arguments: Arguments) async throws {
        guard var format = arguments.value(.writeOut) else { return nil }
        verifiesServer = !arguments[.insecure]
        if format.hasPrefix("@") {
            // As in curl, the file's own line ends are no part of the format.
            let data: Data = try await Source(path: String(format.dropFirst())).textData(upTo: 1 << 20)
            format = String(decoding: data.filter { $0 != 0x0A && $0 != 0x0D }, as: UTF8.self)
        }

        let escapes: [Substring: String] = ["%%": "%", #"\n"#: "\n", #"\r"#: "\r", #"\t"#: "\t"]
        for match in format.matches(of: /(?s)%(header|output|)\{([^}]{0,4096})\}|[%\\].?|[^%\\]+/) {
            let name = String(match.2 ?? "")
            switch match.1 {
            case nil: pieces.append(.text(escapes[match.0] ?? String(match.0)))
            case "header": pieces.append(.header(name))
            case "output": pieces.append(.file(name))
            default: pieces.append(.variable(name))
            }
        }
    }

    func write(_ log: TransferLog, failure: Failure?) throws {
        let variables = WriteOutVariables(log.facts, failure: failure, verifiesServer: verifiesServer)
        var output: Output = .standard
        var files: [OpenFile] = []
        var text: String = ""
        // Each destination's text is written in one call, so that downloads that finish together do not interleave
        // lines.
        func flush(thenUse next: Output) throws {
            try output.write(text)
            try output.flush()
            text = ""
            output = next
        }

        writing: for piece in pieces {
            switch piece {
            case .text(let literal): text += literal
            case .header(let name): text += variables.headers.values(for: name).first?.terminalSafe ?? ""
            case .variable("onerror"): if failure == nil { break writing }
            case .variable("stdout"): try flush(thenUse: .standard)
            case .variable("stderr"): try flush(thenUse: .error)
            case .variable(let name):
                let value: String? = variables[name]
                if value == nil {
                    Console.shared.error("--write-out has no variable \(name.quoted)", overridesSilence: true)
                }
                text += value ?? ""
            case .file(let name):
                guard let file = Self.open(name) else { continue }
                files.append(file)
                try flush(thenUse: Output(descriptor: file.descriptor, name: file.path.quoted))
            }
        }
        try withExtendedLifetime(files) { try flush(thenUse: .standard) }
    }

    /// Opens the file of `%output{NAME}` or `%output{>>NAME}`. As in curl, a failure leaves the output where it was.
    private static func open(_ name: String) -> OpenFile? {
        let path = String(name.trimmingPrefix(">>"))
        let descriptor: Int32 = Glibc.open(
            path, O_WRONLY | O_CREAT | O_CLOEXEC | (path == name ? O_TRUNC : O_APPEND), 0o666)
        guard descriptor < 0 else { return OpenFile(descriptor: descriptor, path: path) }
        Console.shared.warn(FerryError.file(.cannotWriteFile, "write", path).message)
        return nil
    }
}
