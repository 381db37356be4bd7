import FerryClient
import FerryCore
import FerryPlatform

/// Where a download goes, as its caller named it.
struct DownloadPlace: Hashable, Sendable, Codable {
    let path: String
    let isFolder: Bool
    /// The key in the partial file's name, or nil to derive it from the destination's name.
    private(set) var key: String?

    /// A download that is not resumable gets a partial file that no other will look for.
    init(file: URL, isResumable: Bool) throws(FerryError) {
        path = try file.filePath(or: .cannotWriteFile)
        isFolder = false
        key = isResumable ? nil : randomFingerprint()
    }

    init(folder: URL, source: String, isResumable: Bool) throws(FerryError) {
        path = try folder.filePath(or: .cannotWriteFile)
        isFolder = true
        key = isResumable ? source : randomFingerprint()
    }

    /// The same destination, with a partial file that no other download will look for.
    var withRandomKey: DownloadPlace {
        var place: DownloadPlace = self
        place.key = randomFingerprint()
        return place
    }

    var isWellFormed: Bool {
        path.utf8.first == UInt8(ascii: "/") && !path.utf8.contains(0)
            && key.map { $0.utf8.count == 32 && $0.utf8.allSatisfy { $0.hexValue != nil } } ?? !isFolder
    }
}
