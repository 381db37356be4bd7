import FerryCore
import FoundationEssentials

/// Turns a folder's listing into entries.
struct ListingParser {
    /// Marks the answer to MLSD, which has no registered type.
    static let factsMediaType: String = "text/x-mlsd"

    private let base: String
    private let now: Date

    /// - Parameter now: Gives the year of a date that has none.
    init(folder: URL, now: Date) {
        let text: Substring = folder.absoluteString.prefix { $0 != "#" }
        base = text.hasSuffix("/") ? String(text) : text + "/"
        self.now = now
    }

    func entries(in listing: Data, areFacts: Bool) throws -> [FerryRemoteEntry] {
        var entries: [FerryRemoteEntry] = []
        for bytes in [UInt8](listing).split(whereSeparator: { $0 == 0x0A || $0 == 0x0D }) {
            if !areFacts, bytes.starts(with: "total ".utf8) { continue }
            let line: ListingLine? =
                areFacts ? ListingLine(facts: bytes) : ListingLine(unix: bytes, now: now) ?? ListingLine(dos: bytes)
            if line?.isFolderItself == true { continue }
            // A name with a slash would allow path traversal in a program that mirrors the folder.
            guard let line, !line.name.isEmpty, !line.name.contains(UInt8(ascii: "/")), !line.name.contains(0),
                let url = URL(string: base + Self.escaped(line.name) + (line.kind == .directory ? "/" : ""))
            else { throw FerryError(.decodingFailed, "Cannot parse the listing's line \(bytes.text.quoted)") }
            entries.append(
                FerryRemoteEntry(
                    name: line.name.text, url: url, kind: line.kind, size: line.size, modificationDate: line.date,
                    permissions: line.permissions, linkTarget: line.linkTarget?.text))
        }
        return entries
    }

    private static let unescaped = ByteSet(alphanumericsAnd: "-._")

    private static func escaped(_ name: ArraySlice<UInt8>) -> String {
        PercentEncoding.encode(name, allowing: unescaped)
    }
}
