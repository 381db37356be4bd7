import Ferry
import FerryTesting
import FoundationEssentials

extension Step {
    static let keepsTheGoodFile = Step("A broken download does not replace a good file") { stage in
        stage.serverDoes("promises 100,000 bytes, and hangs up after 40,000")
        stage.server.on("/chart", .reply(body: .generated(100_000)).cut(after: 40_000))
        let file: URL = stage.folder.appending(path: "chart")
        try Data("yesterday's chart".utf8).write(to: file)
        try await stage.ferryThrows(.truncatedBody) {
            try await stage.session.download(from: stage.server.url("/chart"), to: file)
        }
        let content = String(decoding: try Data(contentsOf: file).prefix(40), as: UTF8.self)
        let names: [String] = try FileManager.default.contentsOfDirectory(atPath: stage.folder.path)
        try stage.ferryDid(
            "leaves \(names.count) file in the folder, which still reads \"\(content)\"",
            if: names == ["chart"] && content == "yesterday's chart")
    }

    static let refusesCutGzip = Step("Compressed content is decoded, and checked to its end") { stage in
        let encoded: String = """
            H4sIAAAAAAACA+3IwQkAEBQA0FX+BOawhoNwoaSsbw713vHl0XrccuqOcmKuNVNk\
            55xzzjnnnHPOOeecc84555xzzjnnnHPus3uw7nguECcAAA==
            """
        let gzip: Data = Data(base64Encoded: encoded) ?? Data()
        let reply: (Data) -> FerryFaultyServer.Script = {
            .reply(headers: ["Content-Encoding": "gzip"], body: .data($0))
        }
        stage.server.on("/log", reply(gzip), reply(gzip.dropLast(8)))

        stage.serverDoes("sends \(gzip.count) bytes of gzip")
        let text: String = try await stage.session.data(from: stage.server.url("/log")).text()
        try stage.ferryDid(
            "gives \(text.utf8.count) bytes of text", if: text == String(repeating: "High water at noon. ", count: 500))
        stage.serverDoes("sends it again without its checksum, under a Content-Length that matches")
        try await stage.ferryThrows(.decompressionFailed) {
            try await stage.session.data(from: stage.server.url("/log"))
        }
    }

    static let refusesTwoLengths = Step("An ambiguous response is rejected") { stage in
        stage.serverDoes("states both Content-Length: 2 and Content-Length: 5")
        stage.server.on("/", .raw("HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 5\r\n\r\nhello"))
        try await stage.ferryThrows(.malformedMessage) { try await stage.session.data(from: stage.server.url()) }
    }
}
