import Ferry
import FoundationEssentials

extension Flag {
    static let location = Flag(
        "location", "L", isOnByDefault: true, help: "Follow redirects. An explicit -L keeps the -X method")
    static let follow = Flag("follow", help: "Follow redirects, and let them change the method of -X (the default)")
    static let maxRedirects = Flag(
        "max-redirs", value: .text("N"), help: "Follow at most N redirects (30; -1 for no limit)")
    static let locationTrusted = Flag(
        "location-trusted", help: "Follow redirects, and send the credentials, headers and body on to other hosts")
    static let protocols = Flag(
        "proto", value: .text("PROTOCOLS"), help: "Allow only these protocols, such as '=https', also after a redirect")
    static let redirectProtocols = Flag(
        "proto-redir", value: .text("PROTOCOLS"),
        help: "Allow redirects only to these protocols, such as '=https'. List http to allow https to http")
    static let post301 = Flag("post301", help: "Send a POST and its body again after a 301")
    static let post302 = Flag("post302", help: "Like --post301, for a 302")
    static let post303 = Flag("post303", help: "Like --post301, for a 303")
}

/// Which URLs are loaded, and which redirects are followed.
struct RedirectOptions: LoadOptions {
    static let flags = FlagGroup(
        "Redirects",
        [
            .location, .follow, .maxRedirects, .locationTrusted, .protocols, .redirectProtocols, .post301, .post302,
            .post303,
        ])

    private let follows: Bool
    private let limit: Int
    private let protocols: ProtocolList
    private let redirectProtocols: ProtocolList
    private let isTrusted: Bool
    private let updatesReferer: Bool
    private let keepsMethod: Bool
    private let repostStatuses: [Int]

    init(_ arguments: Arguments) throws {
        isTrusted = arguments[.locationTrusted]
        follows = arguments[.location] || arguments[.follow] || isTrusted
        limit = try arguments.integer(.maxRedirects, in: -1...Int.max).map { $0 < 0 ? .max : $0 } ?? 30
        protocols = try ProtocolList(.protocols, in: arguments)
        redirectProtocols = try ProtocolList(.redirectProtocols, in: arguments)
        updatesReferer = arguments.referer.followsRedirects
        keepsMethod =
            arguments[.request] && (arguments.isExplicit(.location) || isTrusted) && !arguments[.follow]
            && !arguments.isForBackground
        repostStatuses = zip(301...303, [Flag.post301, .post302, .post303]).filter { arguments[$1] }.map(\.0)
    }

    func configure(_ configuration: inout FerrySession.Configuration) {
        var permissions: FerryRedirectPolicy.Permissions = isTrusted ? .bodyToOtherOrigin : []
        if redirectProtocols.namesHTTP { permissions.insert(.httpsToHTTP) }
        var hook: FerryRedirectPolicy.Hook?
        if isTrusted || updatesReferer || keepsMethod || !repostStatuses.isEmpty || !protocols.allowsWeb
            || !redirectProtocols.allowsWeb
        {
            hook = { try request(after: $0) }
        }
        configuration.redirectPolicy = follows ? .follow(limit: limit, allowing: permissions, hook: hook) : .never
    }

    func prepare(_ request: inout FerryRequest) throws {
        guard protocols.allows(request.url.scheme) else {
            throw Failure("--proto forbids \(request.url.withoutSecrets?.absoluteString ?? "the URL")")
        }
    }

    private func request(after redirect: FerryRedirect) throws -> FerryRequest {
        var request: FerryRequest = redirect.request
        let earlier: FerryRequest = redirect.response.request
        for (list, flag) in [(protocols, Flag.protocols), (redirectProtocols, .redirectProtocols)]
        where !list.allows(request.url.scheme) {
            let place: String = request.url.withoutSecrets?.absoluteString ?? ""
            throw FerryError(.invalidRedirect, "The server redirected to \(place), which \(flag.spelling) forbids")
        }

        let hasData: Bool = earlier.method == .post || (earlier.body != nil && !earlier.isUpload)
        if hasData, repostStatuses.contains(redirect.response.status.code) {
            request.restoreContent(from: earlier)
        } else if keepsMethod, !earlier.isUpload {
            // An upload is left out, since a PUT without its body would empty the file at the new URL.
            request.method = earlier.method
        }
        if isTrusted { request.restoreSecrets(from: earlier) }
        if updatesReferer { request.headers["Referer"] = redirect.response.url.withoutSecrets?.absoluteString }
        return request
    }
}

extension FerryRequest {
    /// Undoes a redirect's change from POST to GET.
    fileprivate mutating func restoreContent(from earlier: FerryRequest) {
        method = earlier.method
        body = earlier.body
        isUpload = earlier.isUpload
        for name in RedirectRules.bodyFields { headers[name] = earlier.headers[name] }
    }

    /// Restores what a cross-origin redirect removed, except `Host` and the headers of a dropped body.
    fileprivate mutating func restoreSecrets(from earlier: FerryRequest) {
        var fields: FerryHeaders = earlier.headers
        fields["Host"] = nil
        for name in RedirectRules.bodyFields { fields[name] = nil }
        headers.addMissing(from: fields)
        credential = ownCredential ?? earlier.ownCredential
    }
}
