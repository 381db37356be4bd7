import FerryCore

/// Gives each hop the jar's cookies for its own URL, and stores those that its response sets.
final class CookieLayer: FerryTransport {
    private let jar: FerryCookieJar
    private let policy: FerryCookiePolicy
    private let next: any FerryTransport

    init(jar: FerryCookieJar, policy: FerryCookiePolicy, next: any FerryTransport) {
        (self.jar, self.policy, self.next) = (jar, policy, next)
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        let jar: FerryCookieJar = request.ownCookieJar ?? jar
        let response: FerryResponse<FerryBody> = try await next.send(
            jar.isEmpty ? request : addingCookies(from: jar, to: request))
        if response.headers.contains("set-cookie") { try await store(response.headers, in: jar, answering: request) }
        return response
    }

    /// Makes one `Cookie` field. What the caller set comes first, and hides the jar's cookies of the same names.
    private func addingCookies(from jar: FerryCookieJar, to request: FerryRequest) -> FerryRequest {
        guard let target = request.cookieTarget, case let cookies = jar.cookies(for: target), !cookies.isEmpty else {
            return request
        }
        var request: FerryRequest = request
        var field: [UInt8] = []
        var ownNames: Set<ArraySlice<UInt8>> = []
        if let own = request.headers["cookie"] {
            // The field is about to be rewritten as a checked one.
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

    private func store(_ headers: FerryHeaders, in jar: FerryCookieJar, answering request: FerryRequest) async throws {
        guard let target = request.cookieTarget else { return }
        try await PublicSuffixList.prepareSystem(for: request.load)
        var accepted: [FerryCookie] = []
        for cookie in jar.parse(headers, from: target) where try await policy.accepts(cookie, request) {
            accepted.append(cookie)
        }
        jar.store(accepted, isTrusted: target.origin.isSecure)
    }
}

extension FerryRequest {
    /// A jar for this request and its redirects, in place of the session's.
    package var ownCookieJar: FerryCookieJar? {
        get { attachments[FerryCookieJar.self] }
        set { attachments[FerryCookieJar.self] = newValue }
    }

    fileprivate var cookieTarget: RequestTarget? { isHTTP && usesCookieJar ? target : nil }
}
