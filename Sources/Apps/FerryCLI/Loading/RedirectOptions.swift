import Ferry
import FoundationEssentials

extension Flag {
    static let location: Flag = Flag("location", "L", isOnByDefault: true, help: "Follow redirects")
    static let maxRedirects: Flag = Flag(
        "max-redirs", value: .text("N"), help: "Follow at most N redirects (30; -1 for no limit)")
    static let locationTrusted = Flag(
        "location-trusted", help: "Follow redirects, and send the credentials, headers and body on to other hosts")
    static let redirectProtocols = Flag(
        "proto-redir", value: .text("PROTOCOLS"),
        help: "Follow redirects only to these, such as '=https'. Name http to allow it after https")
}

/// Which redirects are followed.
struct RedirectOptions: LoadOptions {
    static let flags: FlagGroup = FlagGroup(
        "Redirects", [.location, .maxRedirects, .locationTrusted, .redirectProtocols])

    private static let webSchemes: Set<String> = ["http", "https"]

    private let policy: FerryRedirectPolicy

    init(_ arguments: Arguments) throws {
        let limit: Int? = try arguments.integer(.maxRedirects, in: -1...Int.max).map { $0 < 0 ? .max : $0 }
        let schemes: Set<String>? = try arguments.value(.redirectProtocols, expecting: "a list such as =https,http") {
            Self.schemes(in: $0)
        }
        let isTrusted: Bool = arguments[.locationTrusted]
        let updatesReferer: Bool = arguments.referer.followsRedirects
        var permissions: FerryRedirectPolicy.Permissions = isTrusted ? .bodyToOtherOrigin : []
        // A list starts with http in it, so only naming it is a choice.
        let named: [Substring] = arguments.value(.redirectProtocols)?.lowercased().split { "+=,".contains($0) } ?? []
        if named.contains("http") || named.contains("all") { permissions.insert(.httpsToHTTP) }
        var hook: FerryRedirectPolicy.Hook?
        if isTrusted || updatesReferer || schemes?.isSuperset(of: Self.webSchemes) == false {
            hook = { redirect in
                var request: FerryRequest = redirect.request
                if let schemes, !schemes.contains(request.url.scheme?.lowercased() ?? "") {
                    let place: String = request.url.withoutSecrets?.absoluteString ?? ""
                    throw FerryError(.invalidRedirect, "The server redirected to \(place), which --proto-redir forbids")
                }
                if isTrusted { request.restoreSecrets(from: redirect.response.request) }
                if updatesReferer { request.headers["Referer"] = redirect.response.url.withoutSecrets?.absoluteString }
                return request
            }
        }
        policy =
            arguments[.location] || isTrusted ? .follow(limit: limit ?? 30, allowing: permissions, hook: hook) : .never
    }

    /// Reads curl's list, in which `+` or nothing adds a protocol, `-` removes one, and `=` replaces all before it.
    private static func schemes(in text: String) -> Set<String>? {
        var schemes: Set<String> = webSchemes
        for item in text.lowercased().split(separator: ",", omittingEmptySubsequences: false) {
            let name = String(item.drop { "+-=".contains($0) })
            guard !name.isEmpty else { return nil }
            let named: Set<String> = name == "all" ? webSchemes : [name]
            schemes = item.first == "=" ? named : item.first == "-" ? schemes.subtracting(named) : schemes.union(named)
        }
        return schemes
    }

    func configure(_ configuration: inout FerrySession.Configuration) { configuration.redirectPolicy = policy }
}

extension FerryRequest {
    /// Puts back what a redirect to another origin has left behind, apart from the host and a dropped body's fields.
    fileprivate mutating func restoreSecrets(from earlier: FerryRequest) {
        var fields: FerryHeaders = earlier.headers
        fields["Host"] = nil
        for name in RedirectRules.bodyFields { fields[name] = nil }
        headers.addMissing(from: fields)
        credential = ownCredential ?? earlier.ownCredential
    }
}
