import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

/// Runs the scripts in Tests/ChatCaveScenarios, each of which starts a server of its own.
@Suite(.serialized) struct ScenarioTests {
    private static let root = URL(filePath: #filePath).appending(path: "../../..").standardized

    private func run(_ script: String, _ scenario: String, with python: String) async throws {
        let path = Self.root.appending(path: "Tests/ChatCaveScenarios/\(script)").path
        let result = try await ChildProcess.run(python, ["-B", path, chatcavePath(), scenario], timeout: .seconds(240))
        #expect(result.status == 0 && result.output == "passed \(scenario)\n", "\(result)")
    }

    @Test(arguments: [
        "two_people_chat", "outages_lose_nothing", "many_tabs_and_second_tries", "keyboard_alone_and_history",
    ])
    func inChromium(scenario: String) async throws {
        let venv = try await ChildProcess.run(
            Self.root.appending(path: "scripts/venv").path, ["playwright==1.66.1"], timeout: .seconds(600)
        ).checked()
        try await run("browser.py", scenario, with: venv.output.dropLast() + "/bin/python")
    }

    @Test(arguments: ["two_people_chat", "outages_lose_nothing", "prompts_and_interruptions"])
    func onATerminal(scenario: String) async throws {
        try await run("terminal.py", scenario, with: PythonServer.interpreter)
    }
}
