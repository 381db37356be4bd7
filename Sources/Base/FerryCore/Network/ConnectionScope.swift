import Synchronization

/// What belongs to one session's connection settings, and lives as long as they do.
package final class ConnectionScope: Sendable {
    let changed: Set<FerryConnectionSettings.Setting>
    let proxies: ProxySelector?
    /// Finds the credentials for proxies, and for the servers of schemes other than HTTP.
    package let authenticator: Authenticator

    private let resources = Mutex<[ObjectIdentifier: (owner: any AnyObject & Sendable, value: any Sendable)]>([:])

    init(changed: Set<FerryConnectionSettings.Setting>, proxies: FerryProxyConfiguration, authenticator: Authenticator)
    {
        self.changed = changed
        self.proxies = ProxySelector(proxies)
        self.authenticator = authenticator
    }

    /// What a transport keeps for these settings, such as a pool. Connections made under others must not be reused.
    package func resource<Value: Sendable>(of owner: some AnyObject & Sendable, make: () throws -> Value) rethrows
        -> Value
    {
        try resources.withLock { resources in
            if let value = resources[ObjectIdentifier(owner)]?.value as? Value { return value }
            let value: Value = try make()
            // The owner is kept, so that its identifier cannot pass to another.
            resources[ObjectIdentifier(owner)] = (owner, value)
            return value
        }
    }
}
