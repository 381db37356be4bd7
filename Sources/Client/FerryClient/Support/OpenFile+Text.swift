import FerryCore
import FerryPlatform

extension OpenFile {
    /// Opens a file for reading; nil if there is none.
    package static func ifPresent(_ path: String) throws(FerryError) -> OpenFile? {
        do {
            return try OpenFile(reading: path)
        } catch {
            guard error.errno == ENOENT else { throw error }
            return nil
        }
    }

    /// Reads a file of credentials as an editor may have saved it: in UTF-8, UTF-16 or Windows-1252.
    package func readText(limit: Int) throws(FerryError) -> String {
        let data: Data = try readToEnd(limit: limit)
        let mark: ByteOrderMark? = ByteOrderMark(startOf: data)
        // Without a mark, UTF-16 shows in the zeros beside its first letter.
        let unmarked: [String] =
            data.first == 0 ? ["utf-16be"] : data.dropFirst().first == 0 ? ["utf-16le"] : ["utf-8", "windows-1252"]
        for label in mark.map({ [$0.rawValue.lowercased()] }) ?? unmarked {
            let text: String? = try? TextEncoding(label: label)?.decode(Data(data.dropFirst(mark?.bytes.count ?? 0)))
            if let text, !text.utf8.contains(0) { return text }
        }
        throw FerryError(.invalidCredentialFile, "The file \(path.quoted) is damaged, or is not text")
    }
}
