import Ferry
import FoundationEssentials

extension Flag {
    static let proxy: Flag = Flag(
        "proxy", "x", value: .text("URL"),
        help: "Go through this http, https, socks5 or socks5h proxy, not the environment's; '' for none")
    static let proxyUser: Flag = Flag("proxy-user", "U", value: .text("USER[:PASSWORD]"), help: "Sign in to the proxy")
    static let noProxy: Flag = Flag(
        "noproxy", value: .text("HOSTS"), help: "Reach these names, addresses and ranges directly; '*' for all")
    static let proxyRoots: Flag = Flag(
        "proxy-cacert", value: .file, help: "Trust these certificates for an https proxy")
    static let proxyInsecure: Flag = Flag("proxy-insecure", help: "Accept any certificate from an https proxy")
}

/// Which proxy to use, and how.
struct ProxyOptions: LoadOptions {
    static let flags: FlagGroup = FlagGroup("Proxy", [.proxy, .proxyUser, .noProxy, .proxyRoots, .proxyInsecure])

    private let arguments: Arguments
    private let credential: FerryCredential?

    init(_ arguments: Arguments) async throws {
        (self.arguments, credential) = (arguments, try await arguments.credential(.proxyUser))
    }

    func configure(_ configuration: inout FerrySession.Configuration) throws {
        let exceptions: [String] =
            arguments.value(.noProxy).map(FerryProxyConfiguration.list) ?? configuration.proxies.exceptions
        if let text = arguments.value(.proxy) {
            do {
                configuration.proxies = text.isEmpty ? .direct : .all(through: try FerryProxy(text))
            } catch {
                throw Failure.usage("\(error)", advice: "Check --proxy")
            }
        }
        (configuration.proxies.exceptions, configuration.proxies.credential) = (exceptions, credential)
        if let path = arguments.value(.proxyRoots) { configuration.proxyTLS.roots = .file(URL(typedPath: path)) }
        configuration.proxyTLS.verifiesServer = !arguments[.proxyInsecure]
    }
}
