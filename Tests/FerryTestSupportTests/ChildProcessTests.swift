import FerryTestSupport
import Foundation
import Testing

private func isRunning(_ pid: String) -> Bool {
    guard let stat = try? String(contentsOfFile: "/proc/\(pid)/stat", encoding: .utf8) else { return false }
    return !stat.contains(") Z ")
}

@Suite struct ChildProcessTests {
    @Test func capturesBothStreamsAndTheStatus() async throws {
        let directory = try TemporaryDirectory()
        try directory.write("here", "")
        let result = try await ChildProcess.run(
            "sh", ["-c", #"ls; echo "$WORD ${HOME-unset}" >&2; exit 3"#], environment: ["WORD": "a b", "HOME": nil],
            directory: directory.url)
        #expect(result.status == 3)
        #expect(result.output == "here\n")
        #expect(result.errors == "a b unset\n")
    }

    @Test func passesMoreDataThanAPipeHolds() async throws {
        let input = Data(repeating: 7, count: 3_000_000)
        #expect(try await ChildProcess.run("cat", input: input).outputData == input)
        #expect(try await ChildProcess.run("true", input: input).status == 0)
    }

    @Test func killsAProcessThatRunsOutOfTime() async throws {
        let child = try ChildProcess("sleep", ["100"])
        await #expect(throws: FixtureError.self) { try await child.wait(timeout: .milliseconds(10)) }
        #expect(try await child.wait().status == 128 + SIGKILL)
    }

    @Test func releasingAProcessKillsItsChildren() async throws {
        let grandchild = try await ChildProcess("sh", ["-c", "sleep 100 & echo $!; wait"]).firstLine()
        #expect(Int(grandchild) != nil)
        try await eventually { !isRunning(grandchild) }
    }

    @Test func childrenAndFilesGoWhenTheTestProcessIsKilled() async throws {
        let result = try await #require(processExitsWith: .signal(SIGKILL), observing: [\.standardErrorContent]) {
            let nginx = try await Nginx()
            FileHandle.standardError.write(Data("\(nginx.process.pid) \(nginx.root.path)".utf8))
            withExtendedLifetime(nginx) { _ = kill(getpid(), SIGKILL) }
        }
        let words = String(decoding: result.standardErrorContent, as: UTF8.self).split(separator: " ").map(String.init)
        try #require(words.count == 2)
        try await eventually { !isRunning(words[0]) && !FileManager.default.fileExists(atPath: words[1]) }
    }

    @Test func listsOpenDescriptors() throws {
        let directory = try TemporaryDirectory()
        let file = try directory.write("open", "").resolvingSymlinksInPath()
        let descriptor = open(file.path, O_RDONLY | O_CLOEXEC)
        #expect(try TestProcess.openDescriptors()[descriptor] == file.path)
        close(descriptor)
        #expect(try !TestProcess.openDescriptors().values.contains(file.path))
    }
}
