import FerryCore
import FoundationEssentials

/// Picks from a folder's listing what an upload needs: the file to replace, and what earlier uploads to it left behind.
struct FolderScan {
    private static let maximumLineLength: Int = 16 << 10
    private static let maximumLeftovers: Int = 64

    private let target: [UInt8]
    private let prefix: [UInt8]
    private let now = Date()
    private var unfinishedLine: [UInt8] = []
    private(set) var entry: ListingLine?
    private(set) var parts: [ListingLine] = []
    private(set) var backups: [ListingLine] = []

    init(for target: [UInt8]) {
        self.target = target
        prefix = TemporaryName.prefix(for: target)
    }

    /// The target's permission bits. Servers that have none list every file with no bit set.
    var permissions: Int? { entry?.permissions.map { $0 & 0o777 }.flatMap { $0 == 0 ? nil : $0 } }

    /// Takes the next piece of the listing. A line that cannot be parsed is skipped.
    mutating func read(_ chunk: Data) {
        var lines: [ArraySlice<UInt8>] = (unfinishedLine + chunk).split(omittingEmptySubsequences: false) {
            $0 == 0x0A || $0 == 0x0D
        }
        unfinishedLine = Array((lines.popLast() ?? []).prefix(Self.maximumLineLength))
        for bytes in lines where bytes.firstRange(of: target) != nil || bytes.firstRange(of: prefix) != nil {
            guard let line = ListingLine(unix: Array(bytes)[...], now: now) ?? ListingLine(dos: Array(bytes)[...])
            else {
                continue
            }
            if line.name.elementsEqual(target) { entry = line }
            guard line.kind == .file, parts.count + backups.count < Self.maximumLeftovers else { continue }
            switch TemporaryName.kind(of: line.name, prefix: prefix) {
            case .part: parts.append(line)
            case .backup: backups.append(line)
            case nil: break
            }
        }
    }
}
