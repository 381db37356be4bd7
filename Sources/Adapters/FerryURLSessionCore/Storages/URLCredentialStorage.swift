import Ferry
import Foundation
import Synchronization

/// Foundation's storage, with protection spaces compared by value, as Apple's are.
///
/// On Linux, Foundation compares them by identity, so that removing a credential for an equal space would do nothing.
/// It keeps credentials in memory only, whatever their persistence.
open class URLCredentialStorage: FoundationNetworking.URLCredentialStorage, @unchecked Sendable {
    private static let sharedStorage = URLCredentialStorage()

    /// The canonical instance of each protection space.
    private let spaces = Mutex<[[String?]: URLProtectionSpace]>([:])

    /// The storage of the default configuration and of the shared session.
    open override class var shared: URLCredentialStorage { sharedStorage }

    /// The credentials for a space, by user name.
    open override func credentials(for space: URLProtectionSpace) -> [String: URLCredential]? {
        super.credentials(for: known(space))
    }

    /// The credential that a session uses for a space without asking.
    open override func defaultCredential(for space: URLProtectionSpace) -> URLCredential? {
        super.defaultCredential(for: known(space))
    }

    /// Stores a credential for a space.
    open override func set(_ credential: URLCredential, for space: URLProtectionSpace) {
        super.set(credential, for: adding(space))
    }

    /// Stores a credential, and makes it the default for its space.
    open override func setDefaultCredential(_ credential: URLCredential, for space: URLProtectionSpace) {
        super.setDefaultCredential(credential, for: adding(space))
    }

    /// Removes a credential, so that no later request is sent with it.
    open override func remove(
        _ credential: URLCredential, for space: URLProtectionSpace, options: [String: AnyObject]? = [:]
    ) {
        super.remove(credential, for: known(space), options: options)
    }

    /// The same as `credentials(for:)`.
    public func getCredentials(
        for space: URLProtectionSpace, task: URLSessionTask, completionHandler: ([String: URLCredential]?) -> Void
    ) {
        completionHandler(credentials(for: space))
    }

    /// The same as `defaultCredential(for:)`.
    public func getDefaultCredential(
        for space: URLProtectionSpace, task: URLSessionTask, completionHandler: (URLCredential?) -> Void
    ) {
        completionHandler(defaultCredential(for: space))
    }

    /// The same as `set(_:for:)`.
    public func set(_ credential: URLCredential, for space: URLProtectionSpace, task: URLSessionTask) {
        set(credential, for: space)
    }

    /// The same as `setDefaultCredential(_:for:)`.
    public func setDefaultCredential(_ credential: URLCredential, for space: URLProtectionSpace, task: URLSessionTask) {
        setDefaultCredential(credential, for: space)
    }

    /// The same as `remove(_:for:options:)`.
    public func remove(
        _ credential: URLCredential, for space: URLProtectionSpace, options: [String: AnyObject]? = nil,
        task: URLSessionTask
    ) {
        remove(credential, for: space, options: options)
    }

    /// The default credential of the space, or else of one for the same server that names no realm or no method.
    func credential(for wanted: FerryProtectionSpace) -> URLCredential? {
        let exact = URLProtectionSpace(wanted)
        for realm in [exact.realm, nil] {
            for method in [exact.authenticationMethod, NSURLAuthenticationMethodDefault] {
                if let found = defaultCredential(for: URLProtectionSpace(wanted, realm: realm, method: method)) {
                    return found
                }
            }
        }
        return nil
    }

    private func known(_ space: URLProtectionSpace) -> URLProtectionSpace { spaces.withLock { $0[space.key] } ?? space }

    private func adding(_ space: URLProtectionSpace) -> URLProtectionSpace {
        spaces.withLock { spaces in
            let known: URLProtectionSpace = spaces[space.key] ?? space
            spaces[space.key] = known
            return known
        }
    }
}

extension URLProtectionSpace {
    convenience init(_ space: FerryProtectionSpace) {
        self.init(
            space, realm: space.realm,
            method: space.method == .digest ? NSURLAuthenticationMethodHTTPDigest : NSURLAuthenticationMethodHTTPBasic)
    }

    fileprivate convenience init(_ space: FerryProtectionSpace, realm: String?, method: String) {
        if space.isProxy {
            let type: String =
                space.method == .password ? NSURLProtectionSpaceSOCKSProxy : NSURLProtectionSpaceHTTPProxy
            self.init(proxyHost: space.host, port: space.port, type: type, realm: realm, authenticationMethod: method)
        } else {
            self.init(
                host: space.host, port: space.port, protocol: space.scheme, realm: realm, authenticationMethod: method)
        }
    }

    /// A key that compares spaces by value. On Apple's platforms the protocol constants equal the URL schemes, and port
    /// 0 means the scheme's default port.
    fileprivate var key: [String?] {
        let scheme: String? = `protocol`.map {
            [NSURLProtectionSpaceHTTP: "http", NSURLProtectionSpaceHTTPS: "https"][$0] ?? $0.lowercased()
        }
        let number: Int = Origin(scheme: scheme ?? "", host: host, port: port > 0 ? port : nil).port
        let proxy: String? = isProxy() ? (proxyType == NSURLProtectionSpaceSOCKSProxy ? "socks" : "http") : nil
        return [host.lowercased(), String(number), scheme, proxy, realm, authenticationMethod]
    }
}

extension FerryCredential {
    init?(_ credential: URLCredential) {
        guard let user = credential.user, let password = credential.password else { return nil }
        self.init(user: user, password: password)
    }
}
