import FerryPlatform

/// The parts of a link such as `https://chat.example/#invite=CODE`. Printing it does not show the code.
public struct CodeLink: Sendable, Hashable, CustomStringConvertible, CustomReflectable {
    /// What a code is for. More may be added.
    public struct Purpose: RawRepresentable, Hashable, Sendable {
        /// The word before the code in a link.
        public let rawValue: String

        /// Makes a purpose from its word.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The code makes an account.
        public static let invitation = Purpose(rawValue: "invite")
        /// The code sets an account's password.
        public static let reset = Purpose(rawValue: "reset")
    }

    /// The server that the link leads to, or nil if it names none.
    public let server: URL?
    /// What the code is for.
    public let purpose: Purpose
    /// The secret.
    public let code: String

    /// Parses a pasted link, ignoring whitespace. Returns nil if the text is not such a link.
    public init?(_ text: String) {
        let parts: [Substring] = text.filter { !$0.isWhitespace }
            .split(separator: "#", maxSplits: 1, omittingEmptySubsequences: false)
        guard parts.count == 2 else { return nil }
        let pair: [Substring] = parts[1].split(separator: "=", maxSplits: 1)
        guard pair.count == 2 else { return nil }
        purpose = Purpose(rawValue: String(pair[0]))
        guard purpose == .invitation || purpose == .reset else { return nil }
        code = String(pair[1])
        server = URL(string: String(parts[0])).flatMap { $0.host() == nil ? nil : $0 }
    }

    /// A description without the code.
    public var description: String { "CodeLink(\(purpose.rawValue))" }

    /// A mirror without the code.
    public var customMirror: Mirror { Mirror(self, children: ["purpose": purpose]) }

    /// The code in `text`, which is a code or a link.
    static func code(in text: String, for purpose: Purpose) throws -> String {
        guard let link = CodeLink(text) else { return text }
        guard link.purpose == purpose else {
            let actual: String = link.purpose == .reset ? "resetting a password" : "signing up"
            throw ChatCaveError(.invalidInput, "That link is for \(actual)")
        }
        return link.code
    }
}
