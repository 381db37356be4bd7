import Ferry
import FerryFTP
import FerryTestSupport
import Foundation
import Testing

private let old = Data("The good old file".utf8)
private let content = sample(600_000)

extension Server {
    /// Like a Windows server, it does not rename onto an existing file.
    fileprivate static let noOverwriting = """
        rename = handler.ftp_RNTO
        def refuse(self, path):
            if not os.path.exists(path): return rename(self, path)
            self._rnfr = None
            self.respond("550 File exists")
        handler.ftp_RNTO = refuse

        """

    fileprivate func upload(
        _ body: FerryBody, to path: String = "file", _ adjust: (inout FerryRequest) -> Void = { _ in }
    ) async throws {
        var request = FerryRequest(url: try url(path), method: .put, body: body)
        adjust(&request)
        #expect(try await session().data(for: request).status == 201)
    }

    fileprivate func parts() throws -> [String] { try root.names().filter { $0.hasSuffix(".part") } }

    fileprivate func mode(of name: String) throws -> Int? {
        try FileManager.default.attributesOfItem(atPath: root.file(name).path)[.posixPermissions] as? Int
    }

    /// Starts an upload of `content`, and returns when the server has a part of it. The closure ends the upload.
    fileprivate func startUpload(to path: String = "file") async throws -> (_ succeeds: Bool) async throws -> Void {
        let earlier = try parts()
        let (stream, continuation) = AsyncThrowingStream.makeStream(of: Data.self)
        continuation.yield(content.prefix(400_000))
        let task = Task { try await upload(.stream(stream), to: path) }
        try await eventually("a part") {
            try parts().contains { !earlier.contains($0) && ((try? root.read($0))?.count ?? 0) > 200_000 }
        }
        return { succeeds in
            if succeeds { continuation.yield(content.dropFirst(400_000)) }
            continuation.finish(throwing: succeeds ? nil : POSIXError(.EIO))
            if succeeds { return try await task.value }
            await expectFailure(.requestBodyFailed) { try await task.value }
        }
    }
}

@Suite struct UploadTests {
    @Test(arguments: [Server.Kind.pyftpdlib, .vsftpdImplicit, .sshd])
    func anInterruptedUploadKeepsTheOldFileAndResumes(kind: Server.Kind) async throws {
        let server = try await Server.start(kind)
        try server.put("file", old)
        chmod(server.root.file("file").path, 0o644)
        try await server.startUpload()(false)
        #expect(try server.root.read("file") == old)

        // A first byte that differs shows that the start was not sent again.
        let changed = [~content[0]] + content.dropFirst()
        try await server.upload(.data(Data(changed))) { $0.resumesUpload = true }
        #expect(try server.root.read("file") == content)
        #expect(try server.root.names() == ["file"])
    }

    @Test(arguments: [Server.Kind.pyftpdlib, .sshd])
    func theNextUploadDeletesAnAbandonedPart(kind: Server.Kind) async throws {
        let server = try await Server.start(kind)
        for _ in 0..<2 { try await server.startUpload()(false) }
        #expect(try server.root.names().count == 1 && server.parts().count == 1)
        await expectFailure(.cannotResume) {
            try await server.upload(.data(sample(content.count, seed: 2))) { $0.resumesUpload = true }
        }
        try await server.upload(.data(old))
        #expect(try server.root.names() == ["file"] && server.root.read("file") == old)
    }

    @Test func anotherMachinesPartIsResumedOrKeptForADay() async throws {
        let server = try await Server.pyftpdlib()
        try await server.startUpload()(false)
        let own = try #require(try server.parts().first)
        let prefix = own.split(separator: "-").prefix(2).joined(separator: "-")
        try server.put("\(prefix)-1-1.part", content.prefix(9))
        try server.put("\(prefix)-1-2.part", [~content[0]] + content[1..<100_000], at: Date().timeIntervalSince1970)
        try server.put("\(prefix)-1-3.old", old)
        try server.put("\(prefix)-notes.part", old)
        try await server.upload(.data(old))
        #expect(try server.root.names() == ["\(prefix)-1-2.part", "\(prefix)-notes.part", "file"])
        try await server.upload(.data(content)) { $0.resumesUpload = true }
        #expect(try server.root.read("file") == [~content[0]] + content[1...])
    }

    @Test(arguments: [Server.Kind.pyftpdlib, .sshd], [false, true])
    func anUploadLeavesARunningOneAlone(kind: Server.Kind, resumes: Bool) async throws {
        let server = try await Server.start(kind)
        let finish = try await server.startUpload()
        try await server.upload(.data(old)) { $0.resumesUpload = resumes }
        #expect(try server.root.read("file") == old)
        try await finish(true)
        #expect(try server.root.names() == ["file"] && server.root.read("file") == content)
    }

    @Test(arguments: [false, true])
    func concurrentUploadsLeaveOneWholeFile(usesSSH: Bool) async throws {
        let server = try await usesSSH ? Server.sshd() : Server.pyftpdlib(setup: Server.noOverwriting)
        try server.put("file", old)
        let (session, request) = (try await server.session(), FerryRequest(url: try server.url(), method: .put))
        let bodies = (1...3).map { sample(100_000, seed: $0) }
        try await withThrowingDiscardingTaskGroup { group in
            for body in bodies { group.addTask { _ = try await session.upload(for: request, from: body) } }
        }
        #expect(try server.root.names() == ["file"] && bodies.contains(server.root.read("file")))
    }

    @Test(arguments: ["vsftpd", "vsftpd with TLS", "pyftpdlib", "sshd"])
    func aWriteOnlyDropBoxGetsTheFileAndNothingElse(kind: String) async throws {
        let server =
            switch kind {
            case "pyftpdlib": try await Server.pyftpdlib(rights: "ew")
            case "sshd": try await Server.sshd(denied: "rename,posix-rename,remove,read,opendir,setstat")
            default: try await Server.vsftpd(kind == "vsftpd" ? .vsftpd : .vsftpdExplicit, isDropBox: true)
            }
        try await server.upload(.stream(Pieces([content])))
        #expect(try server.root.names() == ["file"] && server.root.read("file") == content)
    }

    @Test(arguments: [
        // It allows no renaming, and says so.
        "handler.ftp_RNFR = lambda self, path: self.respond('550 Permission denied')",
        // It allows no renaming, and does not say why.
        "handler.ftp_RNFR = lambda self, path: self.respond('550 Failed')",
        // It accepts only one name.
        """
        store = handler.ftp_STOR
        handler.ftp_STOR = lambda self, path: store(self, path) if path.endswith("/file") else self.respond("553 No")
        """,
    ])
    func whereRenamingIsImpossibleOnlyANewFileIsWrittenInPlace(setup: String) async throws {
        let server = try await Server.pyftpdlib(setup: setup)
        try await server.upload(.data(old))
        let error = await expectFailure(.uploadFailed) { try await server.upload(.data(content)) }
        #expect(error?.message.contains("uploadsInPlace") == true)
        #expect(try server.root.names() == ["file"] && server.root.read("file") == old)
        try await server.upload(.data(content)) { $0.uploadsInPlace = true }
        #expect(try server.root.read("file") == content)
    }

    @Test(arguments: ["self.respond('550 Busy')", "self.close()"])
    func theOldFileIsPutBackIfThePartCannotTakeItsName(fault: String) async throws {
        let setup = """
            strict = handler.ftp_RNTO
            def fail(self, path):
                if os.path.exists(path) or not (path.endswith("/file") and (self._rnfr or "").endswith(".part")):
                    return strict(self, path)
                self._rnfr = None
                \(fault)
            handler.ftp_RNTO = fail
            """
        let server = try await Server.pyftpdlib(setup: Server.noOverwriting + setup)
        try server.put("file", old)
        await #expect(throws: FerryError.self) { try await server.upload(.data(content)) }
        #expect(try server.root.read("file") == old)
    }

    @Test func aFileThatArrivedShortIsNotPublished() async throws {
        let server = try await Server.pyftpdlib(
            setup: "handler.on_file_received = lambda _, path: os.truncate(path, 5)")
        try server.put("file", old)
        await expectFailure(.uploadFailed) { try await server.upload(.data(content)) }
        #expect(try server.root.names() == ["file"] && server.root.read("file") == old)
    }

    @Test(arguments: [Server.Kind.pyftpdlib, .sshd])
    func theNewFileKeepsThePermissionsOfTheOld(kind: Server.Kind) async throws {
        let server = try await Server.start(kind)
        for (name, mode) in [(".secret", 0o600), ("script", 0o775)] {
            try server.put(name, old)
            chmod(server.root.file(name).path, mode_t(mode))
            let finish = try await server.startUpload(to: name)
            if mode == 0o600 { #expect(try server.parts().map(server.mode) == [0o600]) }
            try await finish(true)
            #expect(try server.mode(of: name) == mode && server.root.read(name) == content)
        }
    }

    @Test func aPrivateFileIsNotReplacedByAPublicOne() async throws {
        let server = try await Server.pyftpdlib(rights: "elradfmw", setup: "os.umask(0o022)")
        try server.put("file", old)
        chmod(server.root.file("file").path, 0o600)
        await expectFailure(.uploadFailed) { try await server.upload(.data(content)) }
        #expect(try server.root.names() == ["file"] && server.root.read("file") == old)
    }

    @Test(arguments: [Server.Kind.vsftpd, .sshd])
    func linksFoldersAndReadOnlyFilesAreNotReplaced(kind: Server.Kind) async throws {
        let server = try await Server.start(kind)
        for name in ["file", "locked", "folder/file"] { try server.put(name, old) }
        chmod(server.root.file("locked").path, 0o444)
        symlink("file", server.root.file("link").path)
        for (name, code) in [
            ("link", FerryError.Code.uploadFailed), ("folder", .uploadFailed), ("locked", .remoteAccessDenied),
        ] {
            await expectFailure(code) { try await server.upload(.data(content), to: name) }
        }
        #expect(try server.root.names() == ["file", "folder", "link", "locked"])
        #expect(try ["file", "locked", "folder/file"].map(server.root.read) == [old, old, old])
    }

    @Test(arguments: [false, true])
    func aFolderIsNotMovedAsideWhereListingIsForbidden(usesSSH: Bool) async throws {
        let server =
            try await usesSSH
            ? Server.sshd(denied: "opendir") : Server.pyftpdlib(rights: "eradfmw", setup: Server.noOverwriting)
        for name in ["file", "folder/file"] { try server.put(name, old) }
        await expectFailure(.uploadFailed) { try await server.upload(.data(content), to: "folder") }
        try await server.upload(.data(content))
        #expect(try server.root.names() == ["file", "folder"])
        #expect(try server.root.read("file") == content && server.root.read("folder/file") == old)
    }

    @Test(arguments: [Server.Kind.vsftpd, .sshd])
    func unusualNamesAreReplaced(kind: Server.Kind) async throws {
        let server = try await Server.start(kind)
        for name in [#"a "b"/c\d 'é' *%;"#, String(repeating: "n", count: 255)] {
            try FileManager.default.createDirectory(
                at: server.root.file(name).deletingLastPathComponent(), withIntermediateDirectories: true)
            try old.write(to: server.root.file(name))
            let path = try #require(name.addingPercentEncoding(withAllowedCharacters: .alphanumerics))
            try await server.upload(.data(content), to: path)
            #expect(try server.root.read(name) == content)
        }
    }

    @Test func theCommandResumesAfterItWasKilledAndWritesInPlaceOnRequest() async throws {
        let (server, folder) = (try await Server.pyftpdlib(), try TemporaryDirectory())
        let (file, url) = (try folder.write("new", content).path, server.base + "file")
        try server.put("file", old)
        let script = #"(head -c 400000 "$1"; sleep 60) | "$0" get -T - "$2""#
        let process = try ChildProcess("sh", ["-c", script, TestProcess.builtProduct("ferry").path, file, url])
        try await process.waitUntil("send a part") { try server.parts().map(server.root.read).first?.count == 400_000 }
        try await process.stop()
        #expect(try server.root.read("file") == old)
        try await runFerry(["upload", "--resume-upload", file, url]).checked()
        #expect(try server.root.names() == ["file"] && server.root.read("file") == content)
        try await server.waitForLog(of: "<- APPE")

        symlink("file", server.root.file("link").path)
        try await runFerry(["upload", "--upload-in-place", folder.write("old", old).path, server.base + "link"])
            .checked()
        #expect(try server.root.read("file") == old)
    }
}
