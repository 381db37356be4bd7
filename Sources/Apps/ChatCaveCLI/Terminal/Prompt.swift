import ChatCaveKit
import Ferry
import FerryCommandLine
import FoundationEssentials
import Glibc

/// Questions for the person at the terminal.
enum Prompt {
    private static let yes = Flag("yes", "y", help: "Do not ask first")
    static let confirmationFlags = FlagGroup("Confirmation", [yes])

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

    /// Asks for a new password twice, since a typo in hidden input would lock the user out.
    static func newPassword(_ label: String) async throws -> String {
        guard let password = try await ask("\(label): ", isSecret: true) else {
            throw Failure.usage("A password is needed")
        }
        guard let again = try await ask("\(label) again: ", isSecret: true), again.utf8.elementsEqual(password.utf8)
        else {
            throw Failure.usage("The two passwords differ")
        }
        return password
    }

    /// Returns only if the user confirms an irreversible action, at the prompt or with `--yes`.
    static func confirm(_ question: String, given arguments: Arguments) async throws {
        guard !arguments[yes] else { return }
        guard isPossible else {
            throw Failure.usage("\(question) There is no terminal to answer on", advice: "Add --yes")
        }
        let answer: String = try await ask("\(question) [y/N] ") ?? ""
        guard ["y", "yes"].contains(answer.filter { !$0.isWhitespace }.lowercased()) else {
            throw Failure("Nothing was changed")
        }
    }

    /// The service's sign-in handler, called when the stored password is missing or no longer works.
    static func signIn(to server: URL, after prompt: ChatCaveService.SignInPrompt) async throws -> FerryCredential? {
        guard isPossible else { return nil }
        Console.shared.note(prompt.failure.map { "\($0)." } ?? "Sign in to \(server.absoluteString)")
        guard let typed = try await ask(prompt.name.map { "Name [\($0)]: " } ?? "Name: "),
            let name = typed.isEmpty ? prompt.name : typed, let password = try await ask("Password: ", isSecret: true)
        else { return nil }
        return FerryCredential(user: name, password: password)
    }
}
