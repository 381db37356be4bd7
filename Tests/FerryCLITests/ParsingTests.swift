import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryCLI

struct ParsingTests {
    static func paths(under path: [Command] = [.ferry]) -> [[Command]] {
        [path] + (path.last?.subcommands ?? []).flatMap { paths(under: path + [$0]) }
    }

    private func parse(_ line: String) throws -> Arguments? {
        let invocation = try Invocation(words: line.split(separator: " ").map { Array($0.utf8) }, root: .ferry)
        return if case .run(_, let arguments) = invocation { arguments } else { nil }
    }

    @Test func readsEveryFormOfAFlag() throws {
        let arguments = try #require(
            try parse("get a -ivXPUT --header=A:b=c -sH B:2 -d -x - --no-location -- -k --url"))
        #expect(arguments.operands == ["a", "-", "-k", "--url"])
        #expect(arguments.values(.header) == ["A:b=c", "B:2"])
        #expect(arguments.value(.request) == "PUT" && arguments.value(.data) == "-x")
        #expect(arguments[.include] && arguments[.verbose] && arguments[.silent] && arguments[.fail])
        #expect(!arguments[.location] && !arguments[.insecure])
    }

    @Test(arguments: [
        ("a:80/b", "http://a:80/b"), ("//a", "http://a"), (" https:/a/b", "https://a/b"), ("[::1]:8", "http://[::1]:8"),
        ("a/?next=https://b", "http://a/?next=https://b"),
    ])
    func aTypedURLIsCompleted(typed: String, whole: String) throws {
        #expect(try URL(typed: typed).absoluteString == whole)
    }

    @Test func theLastUseCounts() throws {
        let arguments = try #require(try parse("get --no-fail -f -k --no-insecure -m 1 -m 2.5"))
        #expect(arguments[.fail] && !arguments[.insecure])
        #expect(try arguments.seconds(.maxTime) == .milliseconds(2500))
    }

    @Test func noCommandHasTwoFlagsOfOneSpelling() throws {
        for path in Self.paths() {
            let flags = try #require(path.last).flags
            let spellings =
                flags.map(\.spelling) + flags.compactMap(\.negation) + flags.compactMap { $0.letter.map(String.init) }
            #expect(Set(spellings).count == spellings.count, "\(path.spelling)")
        }
    }

    @Test func everyCommandHasHelpWithItsFlagsAndAnExample() async throws {
        for path in Self.paths() {
            let command = try #require(path.last)
            let help = try await ferry(path.dropFirst().map(\.name) + ["--help"]).checked().output
            #expect(!command.examples.isEmpty && help.contains("Usage: \(path.spelling)"))
            for text in command.examples + command.flags.map(\.name) { #expect(help.contains(text)) }
        }
        #expect(try await ferry(["help", "get"]).output == ferry(["get", "-h"]).output)
        #expect(try await ferry(["--version"]).output == "ferry \(FerrySession.version)\n")
    }

    @Test(
        arguments: [
            ([], "get"), (["gte"], "Try 'get'"), (["http://localhost/"], "ferry get URL"), (["get"], "No URL"),
            (["get", "--ouptut=x"], "Try '--output'"), (["get", "--no-loc"], "Try '--no-location'"),
            (["get", "--zzzzzz"], "ferry get --help"), (["get", "-o"], "needs a value"), (["get", "-o", ""], "empty"),
            (["get", "--silent=1"], "takes no value"), (["get", "--no-output"], "no flag"),
        ] as [([String], String)])
    func aMistakeGetsOneHelpfulLine(arguments: [String], advice: String) async throws {
        try await ferry(arguments).expectFailure(2, saying: advice)
    }

    @Test(
        arguments: [
            (["-m", "soon"], "seconds"), (["-sm", "nan"], "seconds"), (["-m", "-1"], "seconds"),
            (["-r", "a-b"], "0-99"),
            (["--max-redirs", "99999999999999999999"], "whole number"), (["-H", "token"], "colon"),
            (["-H", "A: 1\r\nB: 2"], "line break"), (["-X", "A B"], "method"), (["-d", "a", "-F", "b=c"], "--form"),
            (["-I", "-T", "x"], "--head"), (["-F", "a"], "NAME=VALUE"), (["-F", "a=b;c"], "--form-string"),
            (["-T", "a", "-T", "b"], "more -T"),
        ] as [([String], String)])
    func aBadValueIsRefusedBeforeConnecting(flags: [String], advice: String) async throws {
        let port = try ReservedPort()
        try await ferry(["get", "127.0.0.1:\(port.number)"] + flags).expectFailure(2, saying: advice)
    }
}
