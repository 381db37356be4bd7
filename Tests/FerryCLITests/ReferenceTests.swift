import FerryTestSupport
import Foundation
import Testing

@testable import FerryCLI
@testable import FerryCommandLine

/// The man pages and the shells' completion.
struct ReferenceTests {
    private func render(_ page: URL) async throws -> String {
        let result = try await ChildProcess.run(
            "man", ["--warnings=w", "-E", "UTF-8", "-l", page.path],
            environment: ["MANWIDTH": "80", "LC_ALL": "C.UTF-8", "MAN_KEEP_FORMATTING": nil]
        ).checked()
        #expect(result.errors == "", "\(page.lastPathComponent)")
        return result.output.split(whereSeparator: \.isWhitespace).joined(separator: " ")
    }

    @Test func everyCommandHasAPageWithItsFlagsAndExamples() async throws {
        let folder = try TemporaryDirectory()
        try await ferry(["__manual", folder.path, "2026-01-02"]).checked()
        #expect(try folder.names().count == ParsingTests.paths().count)
        for path in ParsingTests.paths() {
            let command = try #require(path.last)
            let page = try await render(folder.file(path.map(\.name).joined(separator: "-") + ".1"))
            for text in command.examples + command.flags.map(\.label) + command.subcommands.map(\.summary) {
                #expect(page.contains(text), "\(path.spelling)")
            }
        }
        #expect(try await render(folder.file("ferry.1")).contains("28 The operation timed out"))
    }

    @Test func aPageShowsTextThatRoffWouldObey() async throws {
        let folder = try TemporaryDirectory()
        let texts = [".so is no request", #"'quoted' \fB `a` ^~ "b" --c é…"#]
        try ManualPage(Command(name: "odd", summary: "Test", details: texts, examples: []))
            .writeAll(to: folder.url, date: "2026-01-02")
        #expect(try await render(folder.file("odd.1")).contains(texts.joined(separator: " ")))
    }

    @Test(arguments: [
        ("d", "words |download|daemon"), ("help tr", "words |transfers"), ("transfers w", "words |wait"),
        ("daemon ", "words |stop"), ("daemon --idle", "words |--idle-exit"), ("get --no-loc", "words |--no-location"),
        ("convert --to x", "words |xml-plist"), ("convert --to=b", "words --to=|binary-plist"),
        ("get -sSo ", "files "), ("get -oo ", "words "), ("get -H -o ", "words "), ("get -- --he", "words "),
        ("get --output=a", "files --output="), ("download --output-dir ", "folders "), ("get -F a=@b", "files a=@"),
        ("get -u a@b", "words "), ("upload -X PUT ", "files "), ("upload a ", "words "), ("json ", "files "),
        ("json - ", "words "), ("help json ", "words "), ("nonsense ", "words "), ("get --nonsense=", "words "),
    ])
    func completes(line: String, expected: String) {
        let lines = Completion(words: line.components(separatedBy: " "), root: .ferry).text.split(separator: "\n")
        #expect(lines.map { $0.prefix { $0 != "\t" } }.joined(separator: "|") == expected)
    }

    @Test func bashCompletesAtTheTabKey() async throws {
        let folder = try TemporaryDirectory()
        try folder.write("sea charts/north.json", "")
        try folder.write("season.txt", "")
        let script = URL(filePath: #filePath).appending(path: "../../../packaging/completions/ferry.bash").standardized
        let cases = [
            ("tra\tl\t--js\t", "transfers|list|--json"), ("convert --to=b\t", "convert|--to=binary-plist"),
            ("download --output-dir s\t", "download|--output-dir|sea charts/"),
            ("json sea\\ \t\t", "json|sea charts/north.json"),
            ("get http://a:80/ --output=seas\t", "get|http://a:80/|--output=season.txt"),
            ("get -d @seas\t", "get|-d|@season.txt"), ("get -F a=@seas\t", "get|-F|a=@season.txt"),
        ]
        // Control-A goes to the start of the completed line, to have it recorded and not run.
        let keys = """
            source /usr/share/bash-completion/bash_completion; source '\(script.path)'
            record() { local IFS='|'; echo "${*:2}" >>lines; }
            \(cases.map { "ferry \($0.0)\u{1}record " }.joined(separator: "\n"))
            exit

            """
        try folder.write("keys", keys)
        try await shell("HISTFILE= INPUTRC=keys.none TERM=dumb bash --norc -i <keys", in: folder).checked()
        let lines = String(decoding: try folder.read("lines"), as: UTF8.self).split(separator: "\n").map(String.init)
        #expect(lines == cases.map(\.1))
    }
}
