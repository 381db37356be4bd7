import Ferry
import FoundationEssentials

extension Flag {
    static let proxy = Flag(
        "proxy", "x", value: .text("URL"),
        help: "Go through this http, https, socks5 or socks5h proxy, not the environment's; '' for none")
    static let socks5 = Flag("socks5", value: .text("HOST[:PORT]"), help: "Like -x socks5://HOST")
    static let socks5Hostname = Flag("socks5-hostname", value: .text("HOST[:PORT]"), help: "Like -x socks5h://HOST")
    static let proxyUser = Flag("proxy-user", "U", value: .text("USER[:PASSWORD]"), help: "Sign in to the proxy")
    static let noProxy = Flag(
        "noproxy", value: .text("HOSTS"), help: "Bypass the proxy for these names, addresses and ranges; '*' for all")
    static let proxyRoots = Flag(
        "proxy-cacert", value: .file, help: "Trust these certificates for an https proxy")
    static let proxyInsecure = Flag("proxy-insecure", help: "Accept any certificate from an https proxy")
}

/// Which proxy to use, and how.
struct ProxyOptions: LoadOptions {
    static let flags = FlagGroup(
        "Proxy", [.proxy, .socks5, .socks5Hostname, .proxyUser, .noProxy, .proxyRoots, .proxyInsecure])

    private let arguments: Arguments
    private let credential: FerryCredential?

    init(_ arguments: Arguments) async throws {
        (self.arguments, credential) = (arguments, try await arguments.credential(.proxyUser))
    }

    func configure(_ configuration: inout FerrySession.Configuration) throws {
        let exceptions: [String] =
            arguments.value(.noProxy).map(FerryProxyConfiguration.list) ?? configuration.proxies.exceptions
        if let use = arguments.uses(of: .proxy, .socks5, .socks5Hostname).last {
            let scheme: String = use.flag == .socks5 ? "socks5://" : "socks5h://"
            let text: String =
                use.flag == .proxy || use.text.isEmpty || use.text.contains("://") ? use.text : scheme + use.text
            do {
                configuration.proxies = text.isEmpty ? .direct : .all(through: try FerryProxy(text))
            } catch {
                throw Failure.usage("\(error)", advice: "Check \(use.flag.spelling)")
            }
        }
        configuration.proxies.exceptions = exceptions
        configuration.proxies.credential = credential
        if let path = arguments.value(.proxyRoots) { configuration.proxyTLS.roots = .file(URL(typedPath: path)) }
        configuration.proxyTLS.verifiesServer = !arguments[.proxyInsecure]
    }
}
