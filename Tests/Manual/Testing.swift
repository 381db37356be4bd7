// For: docs/testing.md Sources/Services/FerryTest*

import Ferry
import FerryPush
import FerryTesting
import Foundation
import Testing

let chain: Data
let client: NotesClient
let gate: FerryFaultyServer.Gate
let key: Data
let path: String
let server: FerryFaultyServer
let stub: FerryStubTransport

struct MyTransport: FerryTransport {
    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> { throw CancellationError() }
}

struct NotesClient {
    let session: FerrySession
    func list() async throws -> [Note] { [] }
    func fetchWithRetries(_ url: URL) async throws -> Data { Data() }
}
