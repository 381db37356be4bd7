import FerryCore
import FerryTestSupport
import Foundation
import Testing

@Suite struct StagedFileTests {
    let folder: TemporaryDirectory
    let new = Data("new".utf8)

    init() throws { folder = try TemporaryDirectory() }

    func stage(_ name: String) throws -> StagedFile {
        let staged = try StagedFile(destination: folder.file(name).path)
        try staged.file.write(new)
        return staged
    }

    @Test func replacesOnlyOnCommitAndKeepsPermissions() throws {
        let path = try folder.write("a", "old").path
        chmod(path, 0o640)
        let staged = try stage("a")
        #expect(try folder.read("a") == Data("old".utf8))
        try staged.commit()
        try staged.commit()
        staged.discard()
        #expect(try folder.read("a") == new && folder.names() == ["a"])
        #expect(try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? Int == 0o640)
    }

    @Test func leavesNothingWhenDropped() throws {
        _ = try stage("a")
        #expect(try folder.names().isEmpty)
    }

    @Test func aDiscardedFileCannotBeCommitted() async throws {
        let staged = try stage("a")
        staged.discard()
        #expect(try await code { try staged.commit() } == .cannotWriteFile)
        #expect(try folder.names().isEmpty)
    }

    @Test func writesThroughASymbolicLink() throws {
        try folder.write("real", "old")
        try FileManager.default.createSymbolicLink(atPath: folder.file("link").path, withDestinationPath: "real")
        try stage("link").commit()
        #expect(try folder.read("real") == new)
    }

    @Test func writesThroughLinksToAFileThatIsNotThereYet() throws {
        try FileManager.default.createSymbolicLink(atPath: folder.file("link").path, withDestinationPath: "next")
        try FileManager.default.createSymbolicLink(at: folder.file("next"), withDestinationURL: folder.file("real"))
        try stage("link").commit()
        #expect(try folder.read("real") == new && folder.names() == ["link", "next", "real"])
    }

    @Test func takesTheLongestName() throws {
        let name = String(repeating: "n", count: 255)
        try stage(name).commit()
        #expect(try folder.read(name) == new)
    }

    @Test func namesWhyItCannotWrite() async throws {
        try folder.write("folder/a", "")
        for name in ["folder", "missing/a", "folder/a/b"] {
            #expect(try await code { try stage(name) } == .cannotWriteFile)
        }
        #expect(FerryError.file(.cannotWriteFile, "write", "a", errno: ENOSPC).code == .diskFull)
    }
}
