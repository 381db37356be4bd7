import FerryCore

/// Gives each hop the jar's cookies for its own URL, and stores those that its response sets.
final class CookieLayer: FerryTransport {
    /// Records which credential one hop's cookies were selected for.
    fileprivate struct Selection: Sendable {
        /// The `Cookie` field that the caller set.
        let ownField: String?
        /// The credential in the hop itself.
        let credential: CookieOwner?
        /// Who the response's cookies will belong to.
        let owner: CookieOwner?
    }

    /// Sits below the hop middleware, and selects the cookies again if that middleware has added a credential.
    struct Recheck: FerryTransport {
        let jar: FerryCookieJar
        let next: any FerryTransport

        func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
            guard let earlier = request.attachments[Selection.self] else { return try await next.send(request) }
            var bare: FerryRequest = request
            bare.headers["Cookie"] = earlier.ownField
            guard CookieOwner(of: bare) != earlier.credential else { return try await next.send(request) }
            let selection: Selection = CookieLayer.addCookies(from: jar, to: &bare)
            var response: FerryResponse<FerryBody> = try await next.send(bare)
            response.attachments[Selection.self] = selection
            return response
        }
    }

    private let jar: FerryCookieJar
    private let policy: FerryCookiePolicy
    private let isRechecked: Bool
    private let next: any FerryTransport

    init(jar: FerryCookieJar, policy: FerryCookiePolicy, isRechecked: Bool, next: any FerryTransport) {
        self.jar = jar
        self.policy = policy
        self.isRechecked = isRechecked
        self.next = next
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        if let handler = request.cookieHandler { return try await handler.send(request, next: next) }
        var outgoing: FerryRequest = request
        // With nothing to send, the credential matters only if the response turns out to set a cookie or to redirect.
        let selection: Selection? = jar.isEmpty && !isRechecked ? nil : Self.addCookies(from: jar, to: &outgoing)
        if isRechecked { outgoing.attachments[Selection.self] = selection }
        let response: FerryResponse<FerryBody> = try await next.send(outgoing)
        guard response.headers.contains("set-cookie") || RedirectRules.isRedirect(response.status) else {
            return response
        }
        let owner: CookieOwner? =
            (response.attachments[Selection.self] ?? selection).map(\.owner) ?? request.cookieOwner
        // Hops after a redirect act for the same user, even if the redirect drops the credential.
        if let owner, owner != .anonymous { request.load?.withAttachments { $0[CookieOwner.self] = owner } }
        if response.headers.contains("set-cookie") {
            try await store(response.headers, in: jar, for: owner, answering: request)
        }
        return response
    }

    private static func addCookies(from jar: FerryCookieJar, to request: inout FerryRequest) -> Selection {
        let credential: CookieOwner? = CookieOwner(of: request)
        let owner: CookieOwner? = credential ?? request.inheritedCookieOwner
        let cookies: [FerryCookie] = request.cookieTarget.map { jar.cookies(for: $0, owner: owner) } ?? []
        // A cookie set in reply to a user's cookies may belong to that user, so keep it from other credentials.
        let selection = Selection(
            ownField: request.headers["cookie"], credential: credential,
            owner: owner ?? (cookies.contains { $0.owner != nil } ? .anonymous : nil))
        if !cookies.isEmpty { request = adding(cookies, to: request) }
        return selection
    }

    /// Builds one `Cookie` header. The caller's cookies come first and override the jar's cookies of the same names.
    static func adding(_ cookies: [FerryCookie], to request: FerryRequest) -> FerryRequest {
        var request: FerryRequest = request
        var field: [UInt8] = []
        var ownNames: Set<ArraySlice<UInt8>> = []
        if let own = request.headers["cookie"] {
            // Validate first, because `appendChecked` below assumes a valid value.
            guard (try? request.headers.validate()) != nil else { return request }
            field = Array(own.utf8)
            for pair in field.split(separator: UInt8(ascii: ";")) {
                ownNames.insert(pair.prefix { $0 != UInt8(ascii: "=") }.trimmingSpaces)
            }
            request.headers["cookie"] = nil
        }
        for cookie in cookies where !ownNames.contains(cookie.nameBytes[...]) {
            if !field.isEmpty { field += "; ".utf8 }
            field += cookie.nameBytes
            if !cookie.nameBytes.isEmpty { field.append(UInt8(ascii: "=")) }
            field += cookie.valueBytes
        }
        "Cookie".withBytes { name in
            field.withUnsafeBytes { request.headers.appendChecked(name: name, value: $0.trimmingSpaces) }
        }
        return request
    }

    private func store(
        _ headers: FerryHeaders, in jar: FerryCookieJar, for owner: CookieOwner?, answering request: FerryRequest
    ) async throws {
        guard let target = request.cookieTarget else { return }
        try await PublicSuffixList.prepareSystem(for: request.load)
        var accepted: [FerryCookie] = []
        for cookie in jar.parse(headers, from: target) where try await policy.accepts(cookie, request) {
            accepted.append(cookie)
        }
        jar.store(accepted, isTrusted: target.origin.takesSecureCookies) { store, cookie, now in
            guard let owner else { return store.insert(cookie, at: now) }
            return store.accept(cookie, for: owner, at: now)
        }
    }
}

extension FerryRequest {

    fileprivate var inheritedCookieOwner: CookieOwner? { load?.withAttachments { $0[CookieOwner.self] } }
    fileprivate var cookieOwner: CookieOwner? { CookieOwner(of: self) ?? inheritedCookieOwner }
    var cookieTarget: RequestTarget? { isHTTP && usesCookieJar ? target : nil }
}
