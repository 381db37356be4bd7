/// Decides which interfaces are metered. The user's setting comes first, then NetworkManager's answer. Without either,
/// only cellular interfaces are metered.
package struct Metering: Hashable, Sendable {
    /// The user's setting, by interface name, with "*" for all the rest.
    package var user: [String: Bool]
    package var networkManager: [String: Bool]

    package init(user: [String: Bool] = [:], networkManager: [String: Bool] = [:]) {
        self.user = user
        self.networkManager = networkManager
    }

    /// Reads `FERRY_METERED`: a yes or no for all, or a list of names, each metered unless a minus comes before it.
    package static func userWord(in text: String) -> [String: Bool] {
        var words: [String: Bool] = [:]
        for item in text.split(whereSeparator: { $0 == "," || $0.isWhitespace }) {
            switch item.lowercased() {
            case "1", "yes", "true": words["*"] = true
            case "0", "no", "false": words["*"] = false
            default: words[String(item.drop { $0 == "-" })] = !item.hasPrefix("-")
            }
        }
        return words
    }

    func isMetered(_ interface: NetworkInterface) -> Bool {
        interface.kind != .loopback
            && user[interface.name] ?? user["*"] ?? networkManager[interface.name] ?? (interface.kind == .cellular)
    }
}
