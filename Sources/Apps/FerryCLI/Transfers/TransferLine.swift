import Ferry
import FerryTransfers
import FoundationEssentials

/// A transfer as `ferry transfers list` prints it.
struct TransferLine: Encodable {
    private enum CodingKeys: String, CodingKey {
        case id, url, state, bytes, total, file, direction, bytesPerSecond, error, uploadURL
    }

    static let heading: String = columns("ID", "STATE", "PROGRESS", "TRANSFER")

    let transfer: FerryTransfer

    var text: String {
        let progress: FerryTransferProgress = transfer.progress
        let amount: String =
            ByteCount.text(progress.bytes) + (progress.totalBytes.map { " of \(ByteCount.text($0))" } ?? "")
        let ends: [String] = transfer.isUpload ? [path, address] : [address, path]
        let details: String = ends.joined(separator: " -> ") + (problem.map { " (\($0))" } ?? "")
        return Self.columns(transfer.id, transfer.state.rawValue, amount, details).terminalSafe
    }

    /// Encodes explicitly, so that unknown values appear as null rather than being omitted.
    func encode(to encoder: any Encoder) throws {
        var object: KeyedEncodingContainer<CodingKeys> = encoder.container(keyedBy: CodingKeys.self)
        try object.encode(transfer.id, forKey: .id)
        try object.encode(address, forKey: .url)
        try object.encode(transfer.state.rawValue, forKey: .state)
        try object.encode(transfer.progress.bytes, forKey: .bytes)
        try object.encode(transfer.progress.totalBytes, forKey: .total)
        try object.encode(path, forKey: .file)
        try object.encode(transfer.isUpload ? "upload" : "download", forKey: .direction)
        try object.encode(transfer.progress.bytesPerSecond.rounded(), forKey: .bytesPerSecond)
        try object.encode(problem, forKey: .error)
        try object.encodeIfPresent(transfer.uploadURL?.absoluteString, forKey: .uploadURL)
    }

    private var address: String { transfer.url.absoluteString }
    private var path: String { transfer.file.path(percentEncoded: false) }
    private var problem: String? { transfer.state == .running ? nil : transfer.error?.message }

    private static func columns(_ id: String, _ state: String, _ amount: String, _ rest: String) -> String {
        zip([id, state, amount], [16, 20, 22]).map { $0 + String(repeating: " ", count: max(0, $1 - $0.count) + 2) }
            .joined()
            + rest
    }
}
