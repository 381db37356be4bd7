import ChatCaveKit
import FerryCommandLine
import FoundationEssentials

/// The ways in which a command is given an invitation or a reset code, alone or in a link.
struct CodeSource {
    /// A code, and the server that it is for if the command line or a link names one.
    struct Given {
        var code: String?
        var server: String?
    }

    static let invitation = CodeSource(
        purpose: .invitation, noun: "Invitation", variable: "CHATCAVE_INVITE",
        flag: Flag("invite", value: .text("CODE"), help: "The invitation's code or link"))
    static let reset = CodeSource(
        purpose: .reset, noun: "Reset", variable: "CHATCAVE_RESET",
        flag: Flag("code", value: .text("CODE"), help: "The reset's code or link"))

    let purpose: CodeLink.Purpose
    let noun: String
    let variable: String
    let flag: Flag

    /// What the operand, the flag and the environment give, in that order.
    func read(from arguments: Arguments) throws -> Given {
        var given = Given(server: arguments.value(Client.serverFlag))
        if let operand = arguments.operands.first {
            // If a bare code were treated as a host name, it would leak to the DNS resolver and into an error message.
            let isBareCode: Bool = operand.count == 32 && operand.allSatisfy(\.isHexDigit)
            if isBareCode || CodeLink(operand) != nil {
                try take(operand, into: &given)
            } else {
                given.server = operand
            }
        }
        if given.code == nil, let text = arguments.value(flag) ?? ProcessInfo.processInfo.environment[variable] {
            try take(text, into: &given)
        }
        return given
    }

    func ask(into given: inout Given) async throws {
        try take(try await Prompt.ask("\(noun) link or code: ", isSecret: true) ?? "", into: &given)
        guard given.code != nil else { throw Failure.usage("A link or a code is needed") }
    }

    /// A link's server takes precedence over the saved one, which must not be sent another server's code.
    private func take(_ text: String, into given: inout Given) throws {
        guard let link = CodeLink(text) else {
            if !text.allSatisfy(\.isWhitespace) { given.code = text }
            return
        }
        guard link.purpose == purpose else {
            throw link.purpose == .reset
                ? Failure.usage("That link is for resetting a password", advice: "Use 'chatcave reset'")
                : Failure.usage("That link is for signing up", advice: "Use 'chatcave signup'")
        }
        given.code = link.code
        given.server = given.server ?? link.server?.absoluteString
    }
}
