import FerryCore
import FerryPlatform

extension FerryRequest {
    /// The URL for a log or a trace, without its fragment and with `REDACTED` in place of each secret.
    ///
    /// The user, the password and query parameters with names such as `token` or `sig` are hidden. The path is not.
    public var redactedURL: String { Redaction.loggableURL(url.absoluteString) }
}

extension FerryHeaders {
    /// The values of the fields called `name` for a log or a trace, with `REDACTED` in place of each secret.
    ///
    /// Credentials and cookies are hidden by their names, and so are the secrets of a URL in a value.
    ///
    /// `Location`, `Content-Location` and `Referer` are redacted as URLs. Any other value that holds a URL with
    /// parameters or a user is replaced.
    public func redactedValues(for name: String) -> [String] {
        let isSecret: Bool = name.namesSecret
        let isURL: Bool = ["content-location", "location", "referer"].contains(name.lowercased())
        return values(for: name).map { value in
            if isURL { return Redaction.loggableURL(value).printable }
            return isSecret || Redaction.mayHoldURLWithSecret(value) ? Redaction.loggableMask : value.printable
        }
    }
}

extension Redaction {
    /// OpenTelemetry's mask, which leaves a URL valid.
    fileprivate static let loggableMask: String = "REDACTED"

    fileprivate static func loggableURL(_ text: String) -> String {
        url(text).replacing("//\(mask)@", with: "//\(loggableMask):\(loggableMask)@").replacing(
            mask, with: loggableMask)
    }

    /// Whether a value, such as that of `Link`, seems to hold a URL with parameters or a user.
    fileprivate static func mayHoldURLWithSecret(_ value: String) -> Bool {
        let has: (String) -> Bool = { value.utf8.firstRange(of: $0.utf8) != nil }
        return (has("=") && (has("?") || has("#"))) || (has("@") && has("//"))
    }
}
