import ChatCaveServer
import Ferry
import FerryCommandLine

/// The flags with which `chatcave serve` reaches browsers' push services.
enum WebPushOptions {
    private static let isOn = Flag("web-push", isOnByDefault: true, help: "Let browsers subscribe to notifications")
    private static let contact = Flag(
        "web-push-contact", value: .text("URL"), help: "A mailto: or https: URL at which push services can reach you")
    private static let allowed = Flag(
        "web-push-allow", value: .text("RANGE"), help: "Also allow this non-public address or range")
    private static let roots = Flag(
        "web-push-cacert", value: .file, help: "Trust only these CA certificates for push services")

    static let group = FlagGroup("Web Push", [isOn, contact, allowed, roots])

    /// Nil if Web Push is turned off.
    static func settings(from arguments: Arguments) throws -> WebPushSettings? {
        guard arguments[isOn] else { return nil }
        var settings = WebPushSettings()
        if let url = arguments.value(contact) { settings.contact = url }
        for range in arguments.values(allowed) {
            settings.session.addressPolicy = try settings.session.addressPolicy.allowing(range)
        }
        if let path = arguments.value(roots) {
            // Read the file now, so that a wrong path fails at startup rather than on every push.
            settings.session.tls.roots = .data(try OpenFile(reading: path).readToEnd(limit: 16 << 20))
        }
        return settings
    }
}
