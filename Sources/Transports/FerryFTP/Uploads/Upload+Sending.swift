import FerryCore
import FoundationEssentials

extension Upload {
    private static let overlap: Int64 = 64 << 10

    /// Writes the body to `file`, and checks that all of it arrived.
    /// - Parameter held: The length of the file, if it is to be continued.
    mutating func send(to file: [UInt8], held: Int64, permissions: Int? = nil) async throws {
        let place: Route = client.route.sibling(file)
        if held > 0 { try await skip(held, heldAt: place) }
        let action: Job.Action = .write(
            length: body.length.map { $0 - held }, appends: held > 0, permissions: permissions)
        let transfer: Transfer = try await client.start(action, at: place, sentBefore: held)
        do {
            while case .needsChunk = try await transfer.next() {
                try await request.load?.checkpoint()
                transfer.supply(try await source.take(upTo: .max))
            }
            // libcurl stops reading at the stated length, but the body may still throw or have more bytes.
            guard try await source.take(upTo: 1).isEmpty, body.length ?? source.position == source.position else {
                throw FerryError(.requestBodyFailed, "The request's body does not have its stated length")
            }
            // A drop box may immediately remove a file that has its final name, so a new one is not checked.
            if held > 0 || file != name { try await checkLength(of: file, wasAppended: held > 0) }
        } catch {
            transfer.interrupt(with: error)
            throw error.addingContext(request, mayHaveReachedServer: true)
        }
    }

    /// Not every server appends when it is told to, and libcurl ignores an error in closing an SFTP file.
    private mutating func checkLength(of file: [UInt8], wasAppended: Bool) async throws {
        let length: Int64? = try await client.facts(of: file)?.length
        // A server may hide the length of a new file, or add to it by encrypting it.
        guard wasAppended ? length != source.position : length ?? .max < source.position else { return }
        if file != name { _ = try? await client.run(.delete(file)) }
        throw FerryError(.uploadFailed, "The file's size on the server does not match the upload")
    }

    /// Skips the bytes that the server already has, and compares the last of them with the server's copy.
    private mutating func skip(_ held: Int64, heldAt place: Route) async throws {
        let first: Int64 = max(0, held - Self.overlap)
        var ours = Data()
        while source.position < held {
            try Task.checkCancellation()
            client.noteProgress()
            let isCompared: Bool = source.position >= first
            let chunk: Data = try await source.take(upTo: (isCompared ? held : first) - source.position)
            guard !chunk.isEmpty else { throw FerryError(.cannotResume, "The server's file is longer than the upload") }
            if isCompared { ours += chunk }
        }
        let theirs: FerryBody = try await client.start(.read(from: first, count: held - first), at: place).body(
            length: nil)
        guard try await theirs.collect(upTo: ours.count) == ours else {
            throw FerryError(.cannotResume, "The server's file does not match the start of the upload")
        }
    }
}
