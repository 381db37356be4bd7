import FerryCore
import FerryPlatform

/// A captive portal: a network that intercepts requests until the user logs in.
public struct FerryCaptivePortal: Hashable, Sendable {
    /// The http or https page that the portal redirected to. If nil, open the checked URL in a browser.
    public let signInURL: URL?
}

extension FerrySession {
    /// Detects a captive portal by loading a URL whose response is known. Returns nil if the network works.
    ///
    /// ```swift
    /// if let portal = try await session.captivePortal(checking: probeURL) { open(portal.signInURL ?? probeURL) }
    /// ```
    ///
    /// It follows no redirect, uses no cache and does not wait for connectivity.
    ///
    /// - Parameters:
    ///   - url: A plain http URL of yours. A portal cannot answer for https, and makes it fail.
    ///   - text: What the body starts with. With nil, the answer must be status 204.
    ///   - timeout: The limit for the whole check.
    /// - Returns: The portal, if the answer is a redirect, status 511 (RFC 6585), or a success with other content.
    /// - Throws: What any load throws, and `unacceptableStatus` for another error status: then nothing is known.
    public func captivePortal(
        checking url: URL, expecting text: String? = nil, timeout: Duration = .seconds(10)
    ) async throws -> FerryCaptivePortal? {
        var request: FerryRequest = FerryRequest(url: url).bypassingCaches
        request.redirectPolicy = .never
        request.timeouts.total = timeout
        request.networkPolicy = configuration.networkPolicy
        request.networkPolicy?.waitsForConnectivity = false
        return try await stream(request) { response -> FerryCaptivePortal? in
            let status: Int = response.status.code
            if (300..<400).contains(status) || status == 511 {
                let page: URL? = response.headers["location"].flatMap { URL(lenient: $0.utf8, relativeTo: url) }
                let isWeb: Bool = ["http", "https"].contains(page?.scheme?.lowercased() ?? "")
                return FerryCaptivePortal(signInURL: isWeb ? page : nil)
            }
            guard response.status.isSuccess else {
                throw FerryError(.unacceptableStatus, "The check for a captive portal got status \(status)")
                    .during(request, mayHaveReachedServer: true)
            }
            guard let text else { return status == 204 ? nil : FerryCaptivePortal(signInURL: nil) }
            var start = Data()
            for try await chunk in response.body {
                start.append(chunk)
                if start.count >= text.utf8.count { break }
            }
            return start.starts(with: text.utf8) ? nil : FerryCaptivePortal(signInURL: nil)
        }
    }
}
