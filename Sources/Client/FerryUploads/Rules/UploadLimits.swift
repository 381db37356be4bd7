import FerryCore

/// The size limits that a server states in `Tus-Max-Size` or the draft's `Upload-Limit`.
struct UploadLimits: Equatable, Sendable {
    private var maximumSize: Int64 = .max
    private var maximumAppendSize: Int64 = .max
    private var minimumAppendSize: Int64 = 1

    init() {}

    /// Nil if the header is missing. A limit that cannot be parsed is ignored.
    init?(statedIn headers: FerryHeaders, dialect: UploadDialect) {
        guard headers.contains(dialect == .tus ? "tus-max-size" : "upload-limit") else { return nil }
        guard dialect == .draft else {
            // Some servers send 0 for no limit.
            if let size = headers.byteCount(in: "tus-max-size"), size > 0 { maximumSize = size }
            return
        }
        for member in headers.tokens(in: "upload-limit") {
            let parts: [Substring] = member.split(separator: "=", maxSplits: 1)
            guard parts.count == 2, let count = Int64(count: parts[1]), count > 0 else { continue }
            switch parts[0] {
            case "max-size": maximumSize = count
            case "max-append-size": maximumAppendSize = count
            case "min-append-size": minimumAppendSize = count
            default: break
            }
        }
    }

    func check(_ length: Int64) throws(FerryError) {
        guard length > maximumSize else { return }
        throw FerryError(.uploadTooLarge, "The file has \(length) bytes, and the server takes at most \(maximumSize)")
    }

    /// The bytes for the next request. It is empty only if the server has them all.
    func nextRange(from offset: Int64, of length: Int64, chunkSize: Int?, holdingBackLastByte: Bool) -> Range<Int64> {
        let rest: Int64 = length - offset
        let chunk: Int64 = chunkSize.map { max(Int64($0), minimumAppendSize) } ?? .max
        var count: Int64 = min(rest, chunk, maximumAppendSize)
        if holdingBackLastByte, count == rest, count > minimumAppendSize { count -= 1 }
        return offset..<offset + count
    }
}
