import Ferry
import FoundationEssentials

extension Flag {
    static let location: Flag = Flag("location", "L", isOnByDefault: true, help: "Follow redirects")
    static let maxRedirects: Flag = Flag(
        "max-redirs", value: .text("N"), help: "Follow at most N redirects (30; -1 for no limit)")
}

/// Which redirects are followed.
struct RedirectOptions: LoadOptions {
    static let flags: FlagGroup = FlagGroup("Redirects", [.location, .maxRedirects])

    private let policy: FerryRedirectPolicy

    init(_ arguments: Arguments) throws {
        let limit: Int? = try arguments.integer(.maxRedirects, in: -1...Int.max).map { $0 < 0 ? .max : $0 }
        var hook: FerryRedirectPolicy.Hook?
        if arguments.referer.followsRedirects {
            hook = { redirect in
                var request: FerryRequest = redirect.request
                request.headers["Referer"] = redirect.response.url.withoutSecrets?.absoluteString
                return request
            }
        }
        policy = arguments[.location] ? limit.map { .follow(limit: $0, hook: hook) } ?? .follow(hook: hook) : .never
    }

    func configure(_ configuration: inout FerrySession.Configuration) { configuration.redirectPolicy = policy }
}
