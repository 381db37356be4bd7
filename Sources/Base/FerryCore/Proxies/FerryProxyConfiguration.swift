import FerryPlatform

/// Which requests go through which proxy.
///
/// ```swift
/// configuration.proxies = .all(through: try FerryProxy("socks5h://localhost:1080"))
/// configuration.proxies.exceptions = ["example.com", "10.0.0.0/8"]
/// ```
public struct FerryProxyConfiguration: Hashable, Sendable {
    /// A variable that cannot be read fails only the requests that would use it.
    package enum Choice: Hashable, Sendable {
        case proxy(FerryProxy)
        case invalid(message: String)
    }

    static let anyScheme: String = "all"

    /// By URL scheme.
    package var choices: [String: Choice] = [:]

    /// The hosts that bypass the proxy: names with their subdomains, addresses, CIDR ranges, or `*` for all.
    ///
    /// A leading `.` or `*.` makes no difference. Ports are not matched, and names are not resolved to match a range.
    public var exceptions: [String] = []

    /// The credential for any proxy that has none of its own.
    public var credential: FerryCredential?

    /// No proxy, whatever the environment says.
    public static var direct: Self { Self() }

    /// The proxies in the process's current environment. See ``environment(_:)``.
    public static var environment: Self { environment(ProcessInfo.processInfo.environment) }

    /// Reads `SCHEME_proxy`, `all_proxy` and `no_proxy` as curl does. Lower-case names take precedence. `HTTP_PROXY` is
    /// ignored, because the client of a CGI program can set it.
    ///
    /// An upper-case name is used when the lower-case one is unset or empty. `no_proxy` is separated by commas or
    /// spaces. An invalid value fails only the requests that would use it.
    public static func environment(_ variables: [String: String]) -> Self {
        var configuration = Self()
        // In order, so that lower case comes last and wins.
        for (name, value) in variables.filter({ $0.key.utf8.count > 6 && isProxyVariable($0.key) }).sorted(by: <) {
            guard !value.allSatisfy(\.isWhitespace) else { continue }
            let scheme: String = name.dropLast("_proxy".count).lowercased()
            guard scheme != "no" else {
                configuration.exceptions = list(value)
                continue
            }
            do {
                configuration.choices[scheme] = .proxy(try FerryProxy(value, named: "The proxy in \(name.printable)"))
            } catch {
                configuration.choices[scheme] = .invalid(message: error.message)
            }
        }
        return configuration
    }

    /// One proxy for every scheme.
    public static func all(through proxy: FerryProxy) -> Self { Self(choices: [anyScheme: .proxy(proxy)]) }

    /// The proxy for one URL scheme, such as `https`. It overrides the proxy for all schemes.
    public subscript(scheme scheme: String) -> FerryProxy? {
        get { if case .proxy(let proxy) = choices[scheme.lowercased()] { proxy } else { nil } }
        set { choices[scheme.lowercased()] = newValue.map { .proxy($0) } }
    }

    /// The items of a list such as `no_proxy`.
    package static func list(_ text: String) -> [String] {
        text.split { $0 == "," || $0.isWhitespace }.map(String.init)
    }

    private static func isProxyVariable(_ name: String) -> Bool {
        name.hasSuffix("_proxy")
            ? name == name.lowercased()
            : name.hasSuffix("_PROXY") && name == name.uppercased() && name != "HTTP_PROXY"
    }
}
