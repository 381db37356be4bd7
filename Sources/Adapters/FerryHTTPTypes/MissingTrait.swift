// The module is built even when its trait is off, so an #error here would fail every default build.
#if !HTTPTypes
    import Ferry

    @available(*, unavailable, message: "Turn on the 'HTTPTypes' trait where Package.swift depends on Ferry")
    extension FerrySession {
        /// A placeholder that makes the compiler name the trait to enable.
        public func data(for request: some Any, body: FerryBody? = nil) async throws -> (Any, Any) { fatalError() }

        /// A placeholder that makes the compiler name the trait to enable.
        public func open(_ request: some Any, body: FerryBody? = nil) async throws -> (Any, Any) { fatalError() }
    }

    @available(*, unavailable, message: "Turn on the 'HTTPTypes' trait where Package.swift depends on Ferry")
    extension FerryRequest {
        /// A placeholder that makes the compiler name the trait to enable.
        public init(_ request: some Any, baseURL: Any? = nil, body: FerryBody? = nil) throws { fatalError() }
    }

    @available(*, unavailable, message: "Turn on the 'HTTPTypes' trait where Package.swift depends on Ferry")
    extension FerryResponse {
        /// A placeholder that makes the compiler name the trait to enable.
        public init(_ response: some Any, body: Body, request: FerryRequest) throws { fatalError() }
    }

    @available(*, unavailable, message: "Turn on the 'HTTPTypes' trait where Package.swift depends on Ferry")
    extension FerryHeaders {
        /// A placeholder that makes the compiler name the trait to enable.
        public init(_ fields: some Any) throws { fatalError() }
    }
#endif
