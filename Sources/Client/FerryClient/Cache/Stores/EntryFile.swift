import FerryCore
import FerryPlatform

/// The format of one response on disk.
///
///     "FERRYHC", the version (1 byte), the body's length (8)
///     the body
///     the record's length (4) and CRC-32 (4)
///     the record: the URL's digest, a CRC-32 for each block of the body, and the head
///
/// The head comes last so that a 304 can rewrite it without moving the body. Nothing is synced: what a power cut tears
/// fails its checksum.
struct EntryFile: Sendable {
    static let version: UInt8 = 1
    static let bodyOffset: Int64 = 16
    static let blockSize: Int64 = 256 << 10

    private static let signature: [UInt8] = Array("FERRYHC".utf8) + [version]
    private static let maximumRecordBytes: UInt32 = 16 << 20
    /// Version 1 has no value for HTTP/3, and that alone is not worth migrating every cache.
    private static let httpVersions: [FerryHTTPVersion?] = [nil, .http10, .http11, .http2]

    /// Binds the file to its URL, wherever it is moved.
    let name: String
    let length: Int64
    let checksums: [UInt32]
    var head: StoredResponse

    var preamble: Data {
        var fields = RecordWriter()
        fields.add(length)
        return Self.signature + fields.data
    }

    var tailOffset: Int64 { Self.bodyOffset + length }

    /// What follows the body.
    var tail: Data {
        var record = RecordWriter()
        record.add(bytes: name.utf8)
        record.add(UInt32(checksums.count))
        for checksum in checksums { record.add(checksum) }
        record.add(UInt16(clamping: head.status.code))
        record.add(bytes: head.status.reason.utf8)
        record.add(UInt8(Self.httpVersions.firstIndex(of: head.version) ?? 0))
        for date in [head.requested, head.received] { record.add(date.timeIntervalSince1970.bitPattern) }
        record.add(UInt32(head.variant.fields.count))
        for field in head.variant.fields { record.add(bytes: field.utf8) }
        record.add(bytes: head.variant.digest)
        record.add(UInt32(head.headers.count))
        head.headers.forEachField { name, value in
            record.add(bytes: name)
            record.add(bytes: value)
        }
        var frame = RecordWriter()
        frame.add(UInt32(clamping: record.data.count))
        frame.add(record.data.withUnsafeBytes { checksum(of: $0) })
        return frame.data + record.data
    }

    /// Checks every block that `range` touches, before any of it is served, while the load can still go elsewhere.
    func body(in range: Range<Int64>, of file: OpenFile) throws -> FerryBody {
        guard !range.isEmpty else { return .empty }
        let blocks: ClosedRange<Int64> = range.lowerBound / Self.blockSize...(range.upperBound - 1) / Self.blockSize
        for index in blocks {
            let start: Int64 = index * Self.blockSize
            let count = Int(min(Self.blockSize, length - start))
            let block: Data = try file.read(upTo: count, at: Self.bodyOffset + start)
            guard block.count == count, block.withUnsafeBytes({ checksum(of: $0) }) == checksums[Int(index)] else {
                throw CacheDamage()
            }
            if blocks.count == 1 {
                return .data(block.subdata(in: Int(range.lowerBound - start)..<Int(range.upperBound - start)))
            }
        }
        return .region(Self.bodyOffset + range.lowerBound..<Self.bodyOffset + range.upperBound, of: file)
    }
}

extension EntryFile {
    init(reading file: OpenFile, named name: String) throws {
        let start: Data = try file.read(upTo: Int(Self.bodyOffset), at: 0)
        var preamble = RecordReader(start.dropFirst(Self.signature.count))
        let length: Int64 = try preamble.number()
        guard start.starts(with: Self.signature), (0...Int64.max / 2).contains(length) else { throw CacheDamage() }

        var frame = RecordReader(try file.read(upTo: 8, at: Self.bodyOffset + length))
        let (size, expected): (UInt32, UInt32) = (try frame.number(), try frame.number())
        guard (1...Self.maximumRecordBytes).contains(size) else { throw CacheDamage() }
        let bytes: Data = try file.read(upTo: Int(size), at: Self.bodyOffset + length + 8)
        var record = RecordReader(bytes)
        guard bytes.count == size, bytes.withUnsafeBytes({ checksum(of: $0) }) == expected, try record.text() == name
        else {
            throw CacheDamage()
        }
        let checksums: [UInt32] = try record.list { try $0.number() }
        guard checksums.count == (length + Self.blockSize - 1) / Self.blockSize else { throw CacheDamage() }
        self.init(name: name, length: length, checksums: checksums, head: try Self.head(from: &record))
    }

    private static func head(from record: inout RecordReader) throws -> StoredResponse {
        let status = FerryStatus(code: Int(try record.number() as UInt16), reason: try record.text())
        let version = Int(try record.number() as UInt8)
        let times: [Double] = [Double(bitPattern: try record.number()), Double(bitPattern: try record.number())]
        guard httpVersions.indices.contains(version), times.allSatisfy(\.isFinite) else { throw CacheDamage() }
        let variant = CacheVariant(
            fields: try record.list { try $0.text() }, digest: Array(try record.bytes()))
        var headers = FerryHeaders()
        for (name, value) in try record.list({ (try $0.bytes(), try $0.bytes()) }) {
            name.withUnsafeBytes { name in value.withUnsafeBytes { headers.appendChecked(name: name, value: $0) } }
        }
        return StoredResponse(
            status: status, version: httpVersions[version], headers: headers, variant: variant,
            requested: Date(timeIntervalSince1970: times[0]), received: Date(timeIntervalSince1970: times[1]))
    }
}
