import FerryCore
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@Suite struct TrustedRootsTests {
    let pki: TestPKI
    let root: String
    let other: String

    init() async throws {
        pki = try await TestPKI.shared
        root = try String(contentsOf: pki.ca, encoding: .utf8)
        other = try String(contentsOf: pki.unrelatedCA, encoding: .utf8)
    }

    func der(_ pem: String) throws -> Data {
        try #require(Data(base64Encoded: pem.split(separator: "\n").dropFirst().dropLast().joined()))
    }

    @Test func readsRootsAsPeopleSaveThem() async throws {
        let (nginx, directory) = (try await Nginx(), try TemporaryDirectory())
        let bundle = other + root
        let texts: [String: String] = [
            "CRLF": bundle.replacing("\n", with: "\r\n"), "CR": bundle.replacing("\n", with: "\r"),
            "BOM": "\u{FEFF}" + root, "joined BOMs": "\u{FEFF}" + other + "\u{FEFF}" + root,
            "no last newline": String(bundle.dropLast()), "joined on one line": other.dropLast() + root,
            "indented": bundle.replacing("\n", with: " \n\t  "), "double spaced": bundle.replacing("\n", with: "\n\n"),
            "comments": "# Société\n" + other + "subject=CN = ca\n" + root + "the end",
            "after a key": try String(contentsOf: pki.key(.good), encoding: .utf8) + root, "twice": root + root,
            "no-break spaces": other + root.replacing(" ", with: "\u{A0}"),
            "one line": other + root.replacing("\n", with: " "), "escaped": other + root.replacing("\n", with: "\\n"),
        ]
        var files = texts.mapValues { Data($0.utf8) }
        files["UTF-16"] = bundle.data(using: .utf16)
        files["UTF-16BE"] = bundle.data(using: .utf16BigEndian)
        files["DER"] = try der(root)
        files["joined DER"] = try der(other) + der(root)
        #expect(files.count == texts.count + 4)
        for (name, contents) in files {
            let file = try directory.write(name, contents)
            let error = try await failure { try await client(trusting: .file(file)).visit(port: nginx.port(.tls)) }
            #expect(error == nil, "\(name)")
        }
    }

    @Test func namesTheFileThatCannotServe() async throws {
        let directory = try TemporaryDirectory()
        let cases: [(FerryTLSConfiguration.Roots, String)] = [
            (.file(directory.file("missing")), "No such file"), (.file(directory.url), "Is a directory"),
            (.directory(directory.file("missing")), "No such file"),
            (.file(try directory.write("empty", "")), "holds no certificate"),
            (.file(pki.key(.good)), "holds no certificate"),
            (.file(try directory.write("comment", "# " + root.replacing("\n", with: " "))), "holds no certificate"),
            (.file(try directory.write("page", "<html>")), "holds no certificate"),
            (.file(try directory.write("cut", other + root.prefix(200))), "damaged at certificate 2"),
            (.file(try directory.write("cut.der", der(other) + der(root).prefix(200))), "damaged at certificate 2"),
        ]
        for (roots, words) in cases {
            let error = try #require(try await failure { try await client(trusting: roots).prepare() })
            #expect(error.code == .invalidConfiguration)
            #expect(error.message.contains(words) && error.message.contains("\"/"))
        }
    }

    @Test func aFileThatWasMendedIsReadAgain() async throws {
        let (nginx, directory) = (try await Nginx(), try TemporaryDirectory())
        let client = client(trusting: .file(directory.file("root")) + .file(pki.unrelatedCA))
        #expect(try await failure { try await client.prepare() }?.code == .invalidConfiguration)
        try directory.write("root", root)
        try await client.visit(port: nginx.port(.tls))
    }

    @Test func trustsAHashedFolderOrAnIntermediateAlone() async throws {
        let nginx = try await Nginx(certificate: .behindIntermediate)
        for roots in [FerryTLSConfiguration.Roots.directory(pki.caDirectory), .file(pki.intermediate)] {
            #expect(try await failure { try await client(trusting: roots).visit(port: nginx.port(.tls)) } == nil)
        }
    }

    @Test func theEnvironmentChoosesTheSystemsRoots() async throws {
        let nginx = try await Nginx()
        let (port, file, folder, unrelated) = (
            nginx.port(.tls), pki.ca.path, pki.caDirectory.path, pki.unrelatedCA.path
        )
        await #expect(processExitsWith: .success) {
            [port = port as Int, file = file as String, folder = folder as String, unrelated = unrelated as String] in
            let cases: [(file: String, folder: String, code: FerryError.Code?)] = [
                ("", "", .certificateUntrusted), (file, "", nil), (unrelated, "", .certificateUntrusted),
                ("", folder, nil), (unrelated, "\(folder)/missing:\(folder)", nil),
                (file + ".missing", "", .invalidConfiguration),
            ]
            for (file, folder, code) in cases {
                setenv("SSL_CERT_FILE", file, 1)
                setenv("SSL_CERT_DIR", folder, 1)
                let error = try await failure { try await client(trusting: .system).visit(port: port) }
                #expect(error?.code == code)
            }
        }
        try await nginx.stop()
    }
}
