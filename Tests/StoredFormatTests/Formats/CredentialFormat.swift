import Ferry
import FerryTestSupport
import Foundation
import Testing

struct CredentialFormat: StoredFormat {
    let name = "credentials"

    private let file = "credentials.json"
    private let entries: [(space: FerryProtectionSpace, credential: FerryCredential)] = [
        (
            .init(scheme: "https", host: "example.test", port: 443, realm: "Café", method: .basic),
            .init(user: "ada", password: "sample \"one\"")
        ),
        (.init(scheme: "https", host: "::1", port: 8443, realm: nil, method: .bearer), .init(token: "sample-token")),
        (
            .init(scheme: "http", host: "proxy.test", port: 3128, realm: "", method: .digest, isProxy: true),
            .init(user: "", password: "sample")
        ),
        (
            .init(scheme: "sftp", host: "files.test", port: 22, realm: nil, method: .password),
            .init(user: "bo", password: "")
        ),
    ]

    func write(in folder: TemporaryDirectory) async throws -> Int {
        let store = FerryCredentialFile(url: folder.file(file))
        for (space, credential) in entries { try await store.setCredential(credential, for: space) }
        try folder.remove(file + ".lock")
        return try folder.jsonVersion(file)
    }

    func check(_ folder: TemporaryDirectory) async throws {
        let store = FerryCredentialFile(url: folder.file(file))
        #expect(try await store.protectionSpaces() == entries.map(\.space))
        for (space, credential) in entries { #expect(try await store.credential(for: space) == credential) }
        withExtendedLifetime(folder) {}
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.setJSON("version", to: version + 1, in: file)
        try await folder.expectRefusal(.invalidCredentialFile, saying: "is of version \(version + 1)") {
            try await FerryCredentialFile(url: folder.file(file)).setCredential(nil, for: entries[0].space)
        }
    }
}
