/// A change to a file in the folder that a route names. Names are bytes, because they need not be UTF-8.
enum FileCommand {
    case rename([UInt8], to: [UInt8])
    case delete([UInt8])
    case setPermissions(Int, of: [UInt8])

    /// FTP commands, or commands in the language of libcurl's `CURLOPT_QUOTE` for SFTP.
    func lines(for folder: Route) -> [[UInt8]] {
        func line(_ verb: String, _ names: [UInt8]...) -> [UInt8] {
            let words: [[UInt8]] = folder.isSSH ? names.map { Self.quoted(folder.sftpPath + $0) } : names
            return Array(([Array(verb.utf8)] + words).joined(separator: " ".utf8))
        }
        switch self {
        case .rename(let old, let new):
            return folder.isSSH ? [line("rename", old, new)] : [line("RNFR", old), line("RNTO", new)]
        case .delete(let name): return [line(folder.isSSH ? "rm" : "DELE", name)]
        case .setPermissions(let bits, let name):
            let octal: Substring = ("00" + String(bits, radix: 8)).suffix(3)
            return [line("\(folder.isSSH ? "chmod" : "SITE CHMOD") \(octal)", name)]
        }
    }

    private static func quoted(_ path: [UInt8]) -> [UInt8] {
        let quote = UInt8(ascii: "\"")
        let backslash = UInt8(ascii: "\\")
        return [quote] + path.flatMap { $0 == quote || $0 == backslash ? [backslash, $0] : [$0] } + [quote]
    }
}
