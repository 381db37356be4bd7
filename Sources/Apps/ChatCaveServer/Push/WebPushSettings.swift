import FerryPush

/// How the server reaches browsers' push services.
package struct WebPushSettings: Sendable {
    /// A `mailto:` or `https:` URL at which a push service can contact this server's operator. RFC 8292 makes it
    /// optional, but push services require it, so the default is a placeholder.
    package var contact: String = "mailto:chatcave@example.com"
    /// Endpoints come from users, so by default the session connects only to public addresses, to prevent SSRF.
    package var session = FerrySession.Configuration()

    package init() {
        session.addressPolicy = .publicOnly
        session.timeouts.total = .seconds(10)
    }
}
