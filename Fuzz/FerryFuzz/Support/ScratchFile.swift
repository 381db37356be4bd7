import FoundationEssentials
import Glibc

@testable import FerryCore

/// The one file through which input reaches the parsers that read a path. scripts/fuzz removes its folder.
enum ScratchFile {
    private static let path: String = FileManager.default.temporaryDirectory.path + "/ferry-fuzz-\(getpid())"

    static func path(holding bytes: some Sequence<UInt8>) -> String {
        expectSuccess("the scratch file can be written") {
            try OpenFile(descriptor: open(path, O_WRONLY | O_CREAT | O_TRUNC, 0o600), path: path).write(Data(bytes))
        }
        return path
    }
}
