extension FerryRequest {
    /// Values of your own on a request, found by their type. They are never sent, logged or stored.
    ///
    /// ```swift
    /// struct Tenant { let id: String }
    /// request.values[Tenant.self] = Tenant(id: "acme")
    /// ```
    public struct Values: Sendable, CustomReflectable {
        fileprivate var storage = Attachments()

        /// Makes an empty set.
        public init() {}

        /// The value of this type, if there is one.
        public subscript<Value: Sendable>(type: Value.Type) -> Value? {
            get { storage[type] }
            set { storage[type] = newValue }
        }

        package var isEmpty: Bool { storage.entries.isEmpty }

        /// Shows nothing, so that `dump` reveals no secret.
        public var customMirror: Mirror { Mirror(self, children: []) }
    }

    /// Your own data for middleware, hooks and transports. It survives redirects and retries.
    public var values: Values {
        get { attachments[Values.self] ?? Values() }
        set { attachments[Values.self] = newValue }
    }
}
