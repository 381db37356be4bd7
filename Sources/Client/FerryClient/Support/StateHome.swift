import FerryPlatform

/// Where programs keep what should outlast a run.
package enum StateHome {
    /// `$XDG_STATE_HOME`, or else `~/.local/state`.
    package static var path: String {
        let environment: [String: String] = ProcessInfo.processInfo.environment
        // The XDG specification has a relative path ignored.
        let absolute: (String) -> String? = { environment[$0].flatMap { $0.hasPrefix("/") ? $0 : nil } }
        if let state = absolute("XDG_STATE_HOME") { return state }
        let home: String = absolute("HOME") ?? URL.homeDirectory.path(percentEncoded: false)
        return home + "/.local/state"
    }
}
