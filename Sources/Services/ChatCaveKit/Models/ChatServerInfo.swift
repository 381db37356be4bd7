/// A server's public information.
public struct ChatServerInfo: Sendable, Hashable {
    /// Whether signing up needs an invitation.
    public var needsInvitation: Bool
    /// The VAPID public key that a Web Push subscription is made with, or nil if the server sends no Web Push.
    public var webPushKey: String?

    /// Makes the information from its parts.
    public init(needsInvitation: Bool, webPushKey: String? = nil) {
        self.needsInvitation = needsInvitation
        self.webPushKey = webPushKey
    }
}
