import FerryCore
import FoundationEssentials

/// A PUT. It writes a temporary file and renames it when it is whole, so that a failure leaves the old file as it was.
struct Upload {
    /// A new file needs the listing only to find leftovers, which does not justify reading all of a large folder.
    private static let shortScanLimit: Int = 64 << 10
    private static let fullScanLimit: Int = 64 << 20

    var client: Client
    let body: FerryBody
    var source: UploadSource
    /// The final name.
    let name: [UInt8]

    init(_ client: Client) async throws {
        name = client.route.name
        guard !name.isEmpty else { throw FerryError(.invalidURL, "An upload's URL must name a file, not a folder") }
        self.client = client
        body = try await (client.request.body ?? .empty).prepared()
        source = UploadSource(body)
    }

    var request: FerryRequest { client.request }

    mutating func run() async throws -> FerryResponse<FerryBody> {
        if request.uploadsInPlace { try await writeInPlace() } else { try await writeAndRename() }
        request.load?.noteSent(source.position, of: body.length)
        return FerryResponse(status: 201, body: .empty, request: request)
    }

    private mutating func writeInPlace() async throws {
        try await send(to: name, held: request.resumesUpload ? try await client.facts(of: name)?.length ?? 0 : 0)
    }

    private mutating func writeAndRename() async throws {
        let existing: FileFacts? = try await client.facts(of: name)
        let limit: Int = existing != nil || request.resumesUpload ? Self.fullScanLimit : Self.shortScanLimit
        let scan: FolderScan = try await client.scanFolder(for: name, limit: limit)
        if scan.entry?.kind == .directory { throw Self.folderInTheWay }
        // A device has no content to protect, and must not be replaced.
        if scan.entry?.kind == .other { return try await send(to: name, held: 0) }

        let part = TemporaryName(.part, for: name)
        defer { withExtendedLifetime(part) {} }
        let resumed: Int64? = request.resumesUpload ? try await claim(oneOf: scan.parts, as: part) : nil
        // An upload in place, by Ferry or another client, leaves its part under the final name.
        if request.resumesUpload, resumed == nil, let held = existing?.length, held > 0 {
            return try await send(to: name, held: held)
        }
        try checkIsReplaceable(scan)
        let hasContent: Bool = (existing != nil || scan.entry != nil) && existing?.length ?? scan.entry?.size != 0
        if resumed == nil, try await !client.mayRename(part) {
            guard !hasContent else { throw Self.cannotReplace("the server does not allow renaming") }
            return try await send(to: name, held: 0)
        }
        try await deleteAbandoned(scan.parts)

        do {
            if resumed == nil { try await createPrivately(part, like: scan.permissions) }
            try await send(to: part.bytes, held: resumed ?? 0, permissions: scan.permissions.map { $0 | 0o600 })
        } catch let error where source.position == 0 && client.isRefusal(error) {
            // The server accepts only certain names, or no new files.
            guard !hasContent else { throw Self.cannotReplace("a temporary file was refused (\(error))") }
            return try await send(to: name, held: 0)
        } catch let error as FerryError where error.code == .remoteDiskFull && !request.resumesUpload {
            await discard(part)
            throw error
        }
        if let permissions = scan.permissions { try await client.run(.setPermissions(permissions, of: part.bytes)) }
        try await publish(part, isKnownFile: scan.entry != nil, mayWriteInPlace: !hasContent)
        for backup in scan.backups where TemporaryName.status(of: Array(backup.name)) != .inUse {
            _ = try? await client.run(.delete(Array(backup.name)))
        }
    }

    /// Renaming needs permission only on the folder, so it would replace a link or a read-only file. Writing in place
    /// would follow the link, or be refused.
    private func checkIsReplaceable(_ scan: FolderScan) throws(FerryError) {
        if let entry = scan.entry, entry.kind == .symbolicLink {
            throw Self.cannotReplace("it is a link\(entry.linkTarget.map { " to \($0.text.quoted)" } ?? "")")
        }
        if let permissions = scan.permissions, permissions & 0o222 == 0 {
            throw FerryError(.remoteAccessDenied, "The file on the server is read-only")
        }
    }

    /// Keeps the new content of a private file private. FTP cannot create a file with permissions, so it starts empty.
    private mutating func createPrivately(_ part: TemporaryName, like permissions: Int?) async throws {
        guard let permissions, permissions & 0o004 == 0, !client.route.isSSH else { return }
        let creation: Transfer = try await client.start(
            .write(length: 0, appends: false, permissions: nil), at: client.route.sibling(part.bytes))
        while case .needsChunk = try await creation.next() { creation.supply(Data()) }
        guard try await client.run(.setPermissions(permissions | 0o600, of: part.bytes)) != nil else { return }
        let given: Int? = try await client.scanFolder(for: part.bytes, limit: Self.fullScanLimit).permissions
        guard let given, given & 0o044 & ~permissions == 0 else {
            await discard(part)
            throw Self.cannotReplace("it is private, and the server does not allow setting permissions")
        }
    }

    /// Gives the whole file its final name.
    private mutating func publish(_ part: TemporaryName, isKnownFile: Bool, mayWriteInPlace: Bool) async throws {
        guard let refusal = try await client.run(.rename(part.bytes, to: name)) else { return }
        if !isKnownFile, try await client.targetIsFolder() {
            await discard(part)
            throw Self.folderInTheWay
        }
        // The old file is moved aside only if the part is still there and can be renamed at all.
        let renamed = TemporaryName(.part, for: name)
        if try await client.run(.rename(part.bytes, to: renamed.bytes)) == nil {
            guard let reason = try await client.swapIn(renamed) else { return }
            await discard(renamed)
            throw Self.cannotReplace("renaming was refused (\(reason.quoted))")
        }
        await discard(part)
        guard mayWriteInPlace, body.isReplayable, try await client.facts(of: name)?.length ?? 0 == 0 else {
            throw Self.cannotReplace("renaming was refused (\(refusal.quoted))")
        }
        source = UploadSource(body)
        try await send(to: name, held: 0)
    }

    /// A failure is ignored, since it would hide the error that is about to be thrown.
    private mutating func discard(_ part: TemporaryName) async { _ = try? await client.run(.delete(part.bytes)) }

    private static var folderInTheWay: FerryError { FerryError(.uploadFailed, "The upload's URL names a folder") }

    private static func cannotReplace(_ reason: String) -> FerryError {
        FerryError(
            .uploadFailed,
            "The file cannot be written safely: \(reason). "
                + "To write it in place, set uploadsInPlace or pass --upload-in-place")
    }
}
