import ChatCaveKit
import Ferry
import FerryCommandLine
import FoundationEssentials
import Glibc

/// Questions for the person at the terminal.
enum Prompt {
    /// False in a script, and while a chat has the keyboard.
    static var isPossible: Bool { isatty(STDIN_FILENO) == 1 && !TerminalMode.isAltered }

    /// A line as it was typed; nil at the end of input.
    static func ask(_ question: String, isSecret: Bool = false) async throws -> String? {
        let mode: TerminalMode? = isSecret ? TerminalMode(.hidden) : nil
        defer { mode?.restore() }
        try Output.error.write(question.terminalSafe)
        try Output.error.flush()
        for try await line in FerryBody.standardInput.lines { return line }
        return nil
    }

    /// The service's question, when the stored password is missing or no longer works.
    static func signIn(to server: URL, after prompt: ChatCaveService.SignInPrompt) async throws -> FerryCredential? {
        guard isPossible else { return nil }
        Console.shared.note(prompt.failure.map { "\($0)." } ?? "Sign in to \(server.absoluteString)")
        guard let typed = try await ask(prompt.name.map { "Name [\($0)]: " } ?? "Name: "),
            let name = typed.isEmpty ? prompt.name : typed, let password = try await ask("Password: ", isSecret: true)
        else { return nil }
        return FerryCredential(user: name, password: password)
    }
}
