import FerryClient
import FerryCore
import FerryPlatform

/// The fields that resume data and a journal share. None of them is secret.
struct DownloadTicket: Hashable, Sendable, Codable {
    /// Ties resume data to the bytes that it was made for.
    var id: String
    var url: String?
    var sha256: String?
    var mediaType: String?
}

/// Which bytes of which file a partial file holds.
struct JournalRecord: Sendable, Codable {
    /// Bytes that may not have reached the disk. They are trusted only if their CRC-32 still matches.
    struct Piece: Sendable, Codable {
        var bytes: Range<Int64>
        var crc: UInt32
    }

    var ticket: DownloadTicket
    /// The fingerprint of the URL that was asked for.
    var source: String
    var file: FileIdentity
    /// The journal of the transfer queue that the download belongs to.
    var queue: String?
    var synced: [Range<Int64>] = []
    var unsynced: [Piece] = []

    var claimed: RangeSet<Int64> { RangeSet(synced + unsynced.map(\.bytes)) }
    var byteCount: Int64 { claimed.size }

    fileprivate var isWellFormed: Bool {
        (synced + unsynced.map(\.bytes)).allSatisfy { $0.lowerBound >= 0 && $0.upperBound <= file.length ?? .max }
            && file.length ?? 0 >= 0 && FileName.sanitized(file.name) == file.name
    }
}

/// The file that holds a ``JournalRecord``. Its calls block.
///
/// It has two slots that are written alternately. A torn write damages only the newer one, and a full disk damages
/// neither.
struct Journal: Sendable {
    private static let slotSize: Int = 16 << 10
    private static let signature: String = "ferry-download"
    /// Version 2 added the content coding of the bytes.
    private static let version: Int = 2

    private let file: OpenFile
    private var serial: UInt64 = 0

    init?(existingAt path: String) throws(FerryError) {
        guard let file = try OpenFile.leftover(at: path, reportedAs: path) else { return nil }
        self.file = file
        serial = try slots().first?.serial ?? 0
    }

    init(creatingAt path: String, for destination: String) throws(FerryError) {
        guard let file = try OpenFile.create(at: path, mode: 0o600, reportedAs: destination) else {
            throw .file(.cannotWriteFile, "write", path, errno: EEXIST)
        }
        self.file = file
        do {
            try blank()
        } catch {
            unlink(path)
            throw error
        }
    }

    /// The newest record that is intact.
    func read() throws(FerryError) -> JournalRecord? {
        try slots().lazy.compactMap { try? JSONDecoder().decode(JournalRecord.self, from: $0.json) }
            .first(where: \.isWellFormed)
    }

    /// Whether Ferry wrote the file, even if it holds no record now.
    var isRecognized: Bool {
        guard let start = try? file.read(upTo: Self.signature.utf8.count, at: 0) else { return false }
        return file.status?.st_size == off_t(2 * Self.slotSize)
            && (start.elementsEqual(Self.signature.utf8) || start.allSatisfy { $0 == 0 })
    }

    mutating func write(_ record: JournalRecord) throws {
        var record: JournalRecord = record
        var json: Data = try JSONEncoder().encode(record)
        // Drop ranges until the record fits. Recording fewer bytes than are saved is always safe.
        while json.count > Self.slotSize - 64 {
            guard record.unsynced.popLast() != nil || record.synced.popLast() != nil else { return }
            json = try JSONEncoder().encode(record)
        }
        serial &+= 1
        let head: String = "\(Self.signature) \(Self.version) \(serial) \(json.withUnsafeBytes { checksum(of: $0) })\n"
        try file.write(Data(head.utf8) + json + [UInt8(ascii: "\n")], at: Int64(serial % 2) * Int64(Self.slotSize))
    }

    /// Durably erases every record. Call it before overwriting the bytes that they describe.
    func erase() throws(FerryError) {
        try blank()
        try sync()
    }

    func sync() throws(FerryError) { try file.sync() }

    func remove(from path: String) { if file.isAt(path) { unlink(path) } }

    private func blank() throws(FerryError) { try file.write(Data(count: 2 * Self.slotSize), at: 0) }

    /// The slots that are intact, the newest first.
    private func slots() throws(FerryError) -> [(serial: UInt64, json: Data)] {
        var slots: [(serial: UInt64, json: Data)] = []
        for offset in [0, Int64(Self.slotSize)] {
            let lines: [Data] = try file.read(upTo: Self.slotSize, at: offset)
                .split(separator: UInt8(ascii: "\n"), maxSplits: 2)
            let words: [Substring] = String(decoding: lines.first ?? Data(), as: UTF8.self).split(separator: " ")
            guard words.count >= 2, words[0] == Self.signature, let version = Int(words[1]) else { continue }
            guard version <= Self.version else {
                let message: String = "\(file.path.quoted) is from a newer version of Ferry; use that, or remove it"
                throw FerryError(.invalidResumeData, message)
            }
            guard words.count == 4, lines.count > 1, let serial = UInt64(words[2]),
                UInt32(words[3]) == lines[1].withUnsafeBytes({ checksum(of: $0) })
            else { continue }
            slots.append((serial, lines[1]))
        }
        return slots.sorted { $0.serial > $1.serial }
    }
}
